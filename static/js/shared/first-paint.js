// Sets the theme before anything is drawn. A module would run too late, and the page would flash.
{
  let chosen = null;
  try {
    chosen = localStorage.getItem("lineage-viewer.theme");
  } catch {
    // Storage is blocked, so the system's theme applies.
  }
  const dark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}
