// Counts the instructions, blocks and loops of each function in any file that kloupe reads.
#include <analysis/loops.h>
#include <formats/walk.h>
#include <isa/decoder.h>
#include <support/error.h>
#include <support/files.h>

#include <iostream>

using namespace kloupe;

static void show(const model::Module &module) {
  std::unique_ptr<isa::Decoder> decoder = isa::makeDecoder(module, {});
  for (const model::Function &function : module.functions) {
    std::vector<model::Instruction> code = decoder->decodeAll(function);
    analysis::FlowGraph graph(code);
    std::cout << function.name << " (" << module.arch << "): " << code.size() << " instructions, "
              << graph.size() << " blocks, " << analysis::LoopNest(graph).loops.size()
              << " loops\n";
  }
}

int main(int argc, char **argv) {
  try {
    if (argc != 2)
      fail("usage: count_loops FILE");
    formats::ReadOptions options;
    options.diagnostics =
        Diagnostics([](Severity, const std::string &text) { std::cerr << text << '\n'; });
    formats::walk(model::Part::of(argv[1], readFile(argv[1])), options, [](formats::Node &node) {
      if (node.contents.module)
        show(*node.contents.module);
    });
  } catch (const Error &error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
