/** Where places and pictures come from, and where they go. The page's entry point and its main module share them. */

import { required } from "../shared/dom.js";
import { Loader } from "./loader.js";
import { Places } from "./place.js";
import { Stage } from "./stage.js";

export const places = new Places(JSON.parse(required("#first-picture", HTMLScriptElement).text));
export const stage = new Stage();
/** @type {Loader} */
export const loader = new Loader("graph");
