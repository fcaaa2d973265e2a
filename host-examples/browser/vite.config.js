import { defineConfig } from "vite";

export default defineConfig({
  // Relative addresses let the page work under any path.
  base: "./",
  build: {
    outDir: "../../dist/debugger",
    emptyOutDir: true,
    assetsInlineLimit: 0,
    target: "es2023",
    license: { fileName: "licenses.md" },
  },
  worker: { format: "es" },
  preview: { host: "127.0.0.1" },
});
