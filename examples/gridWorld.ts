// An agent observes, thinks and acts to collect an item on a 5×5 grid.
import {
  AgentFunction,
  type Args,
  createLlm,
  loadSettings,
  RefusalError,
  ruleBrain,
  runTask,
  z,
} from "tardigrade-agent";

const SIZE = 5;
const MOVES = { north: [0, -1], south: [0, 1], west: [-1, 0], east: [1, 0] } as const;
const world = { you: { x: 0, y: 0 }, item: { x: 3, y: 4 }, collected: false };

class Look extends AgentFunction {
  description = "Where you and the item are. x grows to the east, y to the south.";

  call() {
    return world;
  }
}

class Move extends AgentFunction {
  description = "Walk one cell.";
  parameters = z.object({ direction: z.enum(["north", "south", "west", "east"]) });
  example = { direction: "east" };
  readonly effect = "write";

  call({ direction }: Args<this>) {
    const [dx, dy] = MOVES[direction];
    const [x, y] = [world.you.x + dx, world.you.y + dy];
    if (Math.min(x, y) < 0 || Math.max(x, y) >= SIZE)
      throw new RefusalError(`There is a wall to the ${direction}. Go another way.`);
    world.you = { x, y };
    return world;
  }
}

class Collect extends AgentFunction {
  description = "Pick up the item from the cell that you stand on.";
  readonly effect = "write";

  call() {
    if (world.you.x !== world.item.x || world.you.y !== world.item.y)
      throw new RefusalError("The item is not here. Look, then move to it.");
    world.collected = true;
    return world;
  }
}

const walker = ruleBrain("walker", function* () {
  let seen = yield { name: "Look", args: {} };
  for (;;) {
    const { you, item, collected } = seen.data as typeof world;
    if (collected) return "I have the item.";
    const across = you.x !== item.x && (you.x < item.x ? "east" : "west");
    const direction = across || (you.y !== item.y && (you.y < item.y ? "south" : "north"));
    seen = yield direction ? { name: "Move", args: { direction } } : { name: "Collect", args: {} };
  }
});

const llm = await createLlm(loadSettings());
const { outcome, answer, reason } = await runTask({
  brain: llm?.brain ?? walker,
  functions: [Look, Move, Collect],
  task: "You are on a 5×5 grid. Find the item, walk to it and collect it.",
  judge: async () => ({ passed: world.collected, critique: "The item is still on the ground." }),
  onEvent(event) {
    if (event.type === "step") console.log(`${event.step.function}: ${event.step.output}`);
  },
});
console.log(`${outcome}: ${answer ?? reason ?? "done"}`);
