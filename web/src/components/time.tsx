import { useEffect, useState } from 'react';
import { MINUTE, SECOND } from '../../../lib/base/clock.ts';
import { span } from './format.ts';

/** The present, renewed at an interval. */
function useNow(everyMs: number | false): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    if (!everyMs) return;
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

/** As `5m ago` or `in 2h`, with the full time on hover. */
export function Ago({ time }: { time: string }) {
  const ms = useNow(20 * SECOND) - Date.parse(time);
  const words = ms < 0 ? `in ${span(-ms, 1)}` : `${span(ms, 1)} ago`;
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()} style={{ whiteSpace: 'nowrap' }}>
      {Math.abs(ms) < MINUTE ? 'just now' : words}
    </time>
  );
}

/** How long something took, or has taken so far. */
export function Elapsed({ from, to }: { from: string; to: string | null }) {
  const now = useNow(!to && SECOND);
  return span((to ? Date.parse(to) : now) - Date.parse(from));
}
