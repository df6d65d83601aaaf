// Runs on every page.

import { connectMenus } from "./menus.js";
import { connectPalette } from "./palette.js";
import { connectSwitches } from "./switches.js";

connectSwitches();
connectMenus();
connectPalette();
