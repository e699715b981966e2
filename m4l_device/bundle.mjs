// Bundles the TypeScript for build.py: node bundle.mjs VERSION NAME...
// Prints a JSON object of each name's code. esbuild's JavaScript API finds its binary even where
// npm has skipped install scripts.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const [version, ...names] = process.argv.slice(2);

const common = {
  absWorkingDir: fileURLToPath(new URL("..", import.meta.url)),
  bundle: true,
  write: false,
  logLevel: "warning",
  define: { VERSION: JSON.stringify(version) },
};

const forNode = {
  ...common,
  platform: "node",
  format: "esm",
  // The oldest Node that a supported Live ships.
  target: "node20.6",
  // `ws` is CommonJS, and an ES module has no `require` of its own.
  banner: {
    js:
      'import { createRequire as makeRequire } from "node:module";\n' +
      "const require = makeRequire(import.meta.url);",
  },
};

const wsLicence = readFileSync(new URL("../node_modules/ws/LICENSE", import.meta.url), "utf8");

async function code(options) {
  return (await build(options)).outputFiles[0].text;
}

const bundles = {
  async script() {
    const options = { ...common, entryPoints: ["m4l_device/script/main.ts"], target: "es2022" };
    const [body, { metafile }] = await Promise.all([
      code({ ...options, format: "iife", globalName: "Sidestage" }),
      build({ ...options, format: "esm", metafile: true, logLevel: "silent" }),
    ]);
    // Max calls global functions, and cannot see into the bundle's closure.
    const handlers = Object.values(metafile.outputs)[0].exports.map(
      (name) => `function ${name}(...atoms) { Sidestage.${name}(...atoms); }\n`,
    );
    return `"use strict";\n${body}inlets = 1;\noutlets = 2;\n${handlers.join("")}`;
  },

  relay: () =>
    code({
      ...forNode,
      entryPoints: ["m4l_device/relay/main.ts"],
      external: ["max-api"],
      footer: { js: `/* This file includes ws, under this licence:\n\n${wsLicence}*/` },
      // Keeps `ws` from loading native modules that happen to lie near the device.
      define: {
        "process.env.WS_NO_BUFFER_UTIL": "true",
        "process.env.WS_NO_UTF_8_VALIDATE": "true",
      },
    }),

  simulator: () => code({ ...forNode, entryPoints: ["m4l_device/max_sim/main.ts"] }),
};

const results = await Promise.all(names.map(async (name) => [name, await bundles[name]()]));
process.stdout.write(JSON.stringify(Object.fromEntries(results)));
