// The data that report.cpp and page_data.cpp put into the page.

interface Index {
  file: string;
  modules: { name: string; arch: string; files: SourceFile[] }[];
  entries: Entry[];
}

interface SourceFile {
  path: string;
  name: string;
  /** A header of a compiler or a toolkit, rather than the user's. */
  toolkit: boolean;
  /** The id of the element that holds its lines, if it was found. */
  data?: string;
}

/** A line of the list: a function, an overview of a module, or a part of a treemap. */
interface Entry {
  view: "function" | "calls" | "sizes" | "part";
  module: number;
  name: string;
  symbol: string;
  kind: string;
  kernel: boolean;
  summary: string;
  instructions: number;
  registers: number;
  /** The id of the element that holds its details, unless they were left out. */
  data?: string;
}

/** All that an address says. */
interface Place {
  entry: number;
  instruction?: number;
  /** Which of the instruction's origins is shown. */
  frame?: number;
  /** In a treemap, which child to take at each level. */
  path?: number[];
}

/** A jump is an entry of the history; so is a run of steps. */
type Move = "jump" | "step" | "none";

interface Details {
  /** A piece of a value is text, or a link to an instruction. */
  facts: [name: string, ...pieces: (string | [text: string, instruction: number])[]][];
  mix?: [unit: string, count: number][];
  memory?: string;
  code?: Instruction[];
  blocks?: Block[];
  graph?: Graph;
  sizes?: SizeNode;
}

interface Origin {
  file: number;
  line: number;
  /** The function that was inlined at this line. */
  callee?: string;
}

interface Instruction {
  place: string;
  guard?: string;
  mnemonic: string;
  operands: string;
  unit: string;
  /** It touches private memory, where spilled registers and the stack are. */
  spill?: boolean;
  /** Blocks. */
  targets?: number[];
  callees?: string[];
  /** Innermost first. */
  origins?: Origin[];
  /** VGPRs, SGPRs and AGPRs. */
  live?: number[];
}

interface Block {
  first: number;
  end: number;
  label: string;
  depth: number;
  predecessors: number[];
  /** Why control does not get here; empty if it does. */
  unreached: string;
  /** Of the loop that it heads. */
  loop?: string;
  branch?: "uniform" | "divergent";
}

type Rectangle = [x: number, y: number, width: number, height: number];

interface GraphNode {
  bounds: Rectangle;
  kind: string;
  title: string;
  remark: string;
  rows: [kind: string, text: string][];
  blocks: number[];
  /** In a call graph, the function's. */
  symbol?: string;
}

interface Graph {
  width: number;
  height: number;
  folded: string;
  wrapped?: boolean;
  nodes: GraphNode[];
  boxes: { bounds: Rectangle; title: string; irreducible: boolean }[];
  /** `points` has x and y of a start, then of three points for each cubic curve. */
  edges: { from: number; to: number; kind: string; points: number[] }[];
}

interface SizeNode {
  name: string;
  bytes: number;
  children: SizeNode[];
}

// The data that profile/heat.cpp adds to the page of a profile.

/** Only those that are not zero, by their names in the JSON of `kloupe profile`. */
type Counts = Record<string, number | undefined>;

interface HeatKernel {
  name: string;
  rules: string;
  banks: number;
  sector: number;
  lines: HeatLine[];
  /** By Instruction.place, if the page shows the very code that ran. */
  instructions: [place: string, counts: Counts, file: string, line: number][];
  /** Findings, and then advice with the most wasteful first. */
  notes: HeatNote[];
}

interface HeatLine {
  file: string;
  line: number;
  counts: Counts;
  /** The worst request of each of its most wasteful accesses. */
  accesses: HeatAccess[];
}

interface HeatNote {
  file: string;
  line: number;
  kind: string;
  finding: boolean;
  message: string;
  remedy: string;
}

interface HeatAccess {
  title: string;
  local: boolean;
  size: number;
  cost: number;
  fewest: number;
  /** By lane, from the start of the object; null if the lane is not active. */
  offsets: (number | null)[];
  /** What to add to an offset to get its place in a sector or among the banks. */
  phase: number;
}
