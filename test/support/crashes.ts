import { answerTheDead, isWrite } from './calls.ts';
import { eventually } from './davit.ts';

/**
 * Does a piece of work again and again, with the process dying at its first write, then at its second, and so on, until
 * one round ends before its turn comes. Once dead, the process writes nothing more. Returns the number of rounds.
 *
 * `prepare`, `begin`, `isOver` and `check` each get the round, and the last three also what `prepare` gave. `check` runs
 * after the restart, with the clock left alone, so a lost wake-up fails it. Only the writes that `counts` picks are fatal,
 * and `when` says on which side of one the process dies.
 */
export async function dieAtEachWrite(davit, script) {
  const { when = 'before', counts = () => true, restart = () => davit.start(), prepare, begin, isOver, check } = script;
  for (let round = 1; ; round++) {
    const prepared = await prepare(round);
    let [writes, died] = [0, false];
    davit.fault = async (call, go) => {
      if (!isWrite(call)) return go();
      if (!died) {
        if (!counts(call) || ++writes < round) return go();
        died = true;
        if (when === 'after') await go();
      }
      return answerTheDead(call);
    };
    await (begin ? begin(round, prepared) : davit.webhook());
    await eventually(async () => died || (await isOver(round, prepared)));
    await davit.stop();
    davit.fault = undefined;
    await restart();

    await check(round, prepared);
    if (!died) return round;
  }
}
