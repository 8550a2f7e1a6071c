// Stands in for OpenCode: calls the plugin's handlers with the steps on stdin, and prints what became of each.
import { readFileSync } from "node:fs";

const { plugin, init, steps } = JSON.parse(readFileSync(0, "utf8"));
const [create] = Object.values(await import(`data:text/javascript,${encodeURIComponent(plugin)}`));
const handlers = await create({ ...init, client: {} });
const results = [];
for (const [name, input, output] of steps) {
  try {
    await handlers[name](input, output);
    results.push(output ?? null);
  } catch (error) {
    results.push({ thrown: error.message });
  }
}
console.log(JSON.stringify(results));
