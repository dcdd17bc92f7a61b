// The data that report.cpp and page_data.cpp put into the page.

interface Index {
  file: string;
  modules: { name: string; arch: string; files: SourceFile[] }[];
  entries: Entry[];
}

interface SourceFile {
  path: string;
  name: string;
  /** The id of the element that holds its lines, if it was found. */
  data?: string;
}

/** A line of the list: a function, or an overview of a module. */
interface Entry {
  view: "function" | "calls" | "sizes";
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

interface Details {
  facts: [name: string, value: string][];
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
