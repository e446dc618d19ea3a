// Type-checked without Node.js's types, and never run.

import init from "wavestep";
import type { WaveStepElement } from "wavestep/element";

await init(fetch("wavestep_bg.wasm"));

const element = document.createElement("wave-step");
element satisfies WaveStepElement;
element.source = "S_ENDPGM 0";
element.step = 1;
element.addEventListener("step", ({ detail }) => detail.decision?.rule satisfies string | undefined);
element.addEventListener(
  "trace",
  ({ detail }) => detail.diagnostics.map(({ line }) => line) satisfies number[],
);
element.addEventListener("click", (event) => event.clientX satisfies number);

// @ts-expect-error A step is a number.
element.step = "1";
