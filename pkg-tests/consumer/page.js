import "wavestep/element";
import { runPasses } from "./passes.js";

const results = await runPasses((name) => globalThis.readExample(name));
document.querySelector("output").textContent = JSON.stringify(results);
