import * as z from 'zod';

/** Best first. */
const HealthStatus = z.enum(['HEALTHY', 'SUSPENDED', 'UNKNOWN', 'PROGRESSING', 'UNHEALTHY']);

export const Health = z.object({ status: HealthStatus, reason: z.string().optional() });
export type Health = z.infer<typeof Health>;

export function worstHealth(all: Health[]): Health {
  const rank = (health: Health): number => HealthStatus.options.indexOf(health.status);
  return all.reduce((worst, next) => (rank(next) > rank(worst) ? next : worst), { status: 'HEALTHY' });
}
