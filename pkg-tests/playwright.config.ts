import { defineConfig } from "@playwright/test";
import site from "../www/playwright.config.ts";

export default defineConfig({
  ...site,
  testDir: ".",
  testMatch: "*.spec.js",
  outputDir: "../target/package-tests",
  globalSetup: [],
});
