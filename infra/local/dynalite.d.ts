declare module 'dynalite/db/index.js' {
  export type Done<T = unknown> = (error?: unknown, value?: T) => void;
  export type Write = { type: 'put'; key: string; value: unknown } | { type: 'del'; key: string };

  /** One LevelDB holds the items and the indexes, each under its own prefix. */
  export interface Level {
    open(): Promise<void>;
    getSync(key: string): unknown;
    batch(writes: readonly Write[]): Promise<void>;
    values(range: object): AsyncIterable<unknown>;
    createValueStream(range: object): NodeJS.ReadableStream;
    get(key: string, done: Done): void;
    put(key: string, value: unknown, done: Done): void;
    del(key: string, done: Done): void;
  }

  export interface TableDescription {
    TableStatus: string;
  }

  export interface Store {
    db: Level;
    getTable(name: string, ...rest: [Done<TableDescription>] | [mustBeActive: boolean, Done<TableDescription>]): void;
    lifecycleManager: { gracefulClose(): Promise<void> };
  }

  const db: { create(options: { path: string; createTableMs: number }): Store };
  export default db;
}

declare module 'dynalite/validations/index.js' {
  const validations: {
    checkTypes(input: object, types: unknown): object;
    checkValidations(input: object, types: unknown, custom: unknown, store: unknown): void;
  };
  export default validations;
}
