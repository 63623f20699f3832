import fc from 'fast-check';
import { nextEnvironments } from '../../lib/features/flows/ledger.ts';
import { wishesIn } from '../../lib/features/previews/wishes.ts';

const templates = ['web', 'api'].map((name) => ({ key: name, name, ttl: 100 }));
const flow = { name: 'shop', maxPreviews: 3, templates };
const pull = (preview, commit, trusted = true) => ({ preview, commit, trusted, wishes: wishesIn('') });
const hasPlace = ({ state }) => state === 'active' || state === 'removing';

test('whatever happens, there are at most maxPreviews, none of an untrusted commit, and none goes for lack of news', () => {
  const news = fc.constantFrom('a', 'b', 'fork', 'closed', 'unknown');
  const step = fc.record({
    news: fc.array(news, { minLength: 4, maxLength: 4 }),
    later: fc.nat(60),
    gone: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(step), (steps) => {
      let [environments, now] = [[], 0];
      for (const { news, later, gone } of steps) {
        now += later;
        const known = news.map((each, id) => [`${id}`, each]).filter(([, each]) => each !== 'unknown');
        const pulls = new Map(
          known.map(([id, each]) => [id, each === 'closed' ? each : pull(id, each, each !== 'fork')]),
        );
        const before = environments.map((each) =>
          gone && each.state === 'removing' ? { ...each, state: 'removed' } : each,
        );
        environments = nextEnvironments(before, flow, pulls, now);

        expect(environments.filter(hasPlace).length).toBeLessThanOrEqual(flow.maxPreviews);
        expect(environments.map(({ booking }) => booking.commit)).not.toContain('fork');
        for (const [index, { state, booking, renewedAt }] of before.entries()) {
          const lives = state === 'active' && now < renewedAt + 100;
          if (!pulls.has(booking.preview)) expect(environments[index].state === 'active').toBe(lives);
        }
      }
    }),
  );
});

test('annotations are read from the starts of lines, in any case, and what is too long is passed over', () => {
  const description = `Says Plural Flow: no\r\nplural flow: shop\r\n Plural Preview: web # why\nPlural Attribute: a=b=c\nPlural Attribute: __proto__=x\nPlural Attribute: long=${'x'.repeat(200)}`;
  expect(wishesIn(description)).toEqual({ flows: ['shop'], templates: ['web'], attributes: { a: 'b=c' } });
});
