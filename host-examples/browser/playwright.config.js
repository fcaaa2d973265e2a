import { defineConfig } from "@playwright/test";

// `cargo xtask test debugger` builds the page, and sets CHROMIUM and LAKEPRESS.
export default defineConfig({
  testDir: "tests",
  workers: 2,
  forbidOnly: true,
  timeout: 300_000,
  expect: { timeout: 90_000 },
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    launchOptions: { executablePath: process.env.CHROMIUM },
    permissions: ["clipboard-read", "clipboard-write"],
    actionTimeout: 90_000,
  },
});
