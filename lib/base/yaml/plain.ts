export type PlainMap = Record<string, unknown>;

export function isMap(value: unknown): value is PlainMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Assigns, and treats `__proto__` as any other key. */
export function setKey(map: PlainMap, key: string, value: unknown): void {
  if (key === '__proto__')
    Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
  else map[key] = value;
}

/** The map's or list's own value at that key. */
export function childOf(value: unknown, key: PropertyKey): unknown {
  return typeof value === 'object' && value !== null && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;
}

/** A copy with all but its maps, lists and nulls passed through `change`. */
export function mapScalars<T>(value: T, change: (scalar: unknown, path: string[]) => unknown, path: string[] = []): T {
  if (Array.isArray(value)) return value.map((item, index) => mapScalars(item, change, [...path, `${index}`])) as T;
  if (!isMap(value)) return value === null || value === undefined ? value : (change(value, path) as T);
  const entries = Object.entries(value).map(([key, child]) => [key, mapScalars(child, change, [...path, key])]);
  return Object.fromEntries(entries);
}
