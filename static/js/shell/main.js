// Runs on every page.

import { connectMenus } from "./menus.js";
import { connectSwitches } from "./switches.js";

connectSwitches();
connectMenus();
