// Colours the surveyed route by where fixes or poses are strong, weak or stale.
import { pathThrough, svg } from "./common.js";

// By the server's letter, in the order of drawing, so that no trouble is painted over.
export const GRADES = { ".": "untried", S: "strong", W: "weak", X: "stale" };

// `letters` has one for each point of `route`. Each point's colour reaches halfway to the next.
export function drawStrength(route, letters) {
  const pieces = Object.fromEntries(Object.keys(GRADES).map((letter) => [letter, []]));
  const graded = letters?.length === route.reduce((sum, line) => sum + line.length, 0);
  let next = 0;
  for (const line of route) {
    let [run, runLetter] = [null, null];
    line.forEach((point, index) => {
      const letter = graded ? letters[next++] : ".";
      if (letter !== runLetter) {
        const before = line[index - 1] ?? point;
        const halfway = [(before[0] + point[0]) / 2, (before[1] + point[1]) / 2];
        run?.push(halfway);
        [run, runLetter] = [[halfway], letter];
        pieces[letter].push(run);
      }
      run.push(point);
    });
  }
  return Object.entries(pieces).filter(([, runs]) => runs.length > 0)
    .map(([letter, runs]) => svg("path", { class: GRADES[letter], d: runs.map(pathThrough).join("") }));
}
