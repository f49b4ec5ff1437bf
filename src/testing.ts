export { scriptedBrain } from "./brains/scripted.js";
