/** Where places and pictures come from. The page's entry point and its main module share them. */

import { Loader } from "./loader.js";
import { Places } from "./place.js";

export const places = new Places();
/** @type {Loader} */
export const loader = new Loader("graph");
