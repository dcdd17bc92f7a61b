// Any words as an AMD kernel, in the engine. The first byte chooses the GPU, and the checks:
// with fewer, memory is reached by other ways.
#include "assemble/container/container.h"
#include "engine/engine.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  static constexpr const char *gpus[] = {"gfx601", "gfx700", "gfx803",  "gfx900",  "gfx90a",
                                         "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"};
  constexpr size_t bufferBytes = 1024;
  if (input.size() < 5)
    return;
  static constexpr const char *checks[] = {"all", "memory,uninitialized", "none"};
  const unsigned choice = input.u8(0, "the GPU");
  const std::string arch = gpus[choice % std::size(gpus)];
  const std::span<const uint8_t> words = input.span().subspan(1, (input.size() - 1) / 4 * 4);
  using Directive = assemble::Directive;
  assemble::Program assembled{.arch = arch};
  assembled.functions.push_back({.name = "k",
                                 .arch = arch,
                                 .code = {words.begin(), words.end()},
                                 .directives = {Directive{".lds", {{.number = 1024}}},
                                                Directive{".scratch", {{.number = 16}}}},
                                 .vgprsUsed = 16,
                                 .sgprsUsed = 16});
  launch::Launch launch{.program = std::make_shared<launch::Program>(
                            launch::Program{.binary = assemble::container::newHsa(assembled, {})}),
                        .kernel = "k",
                        .global = {160, 1, 1},
                        .local = launch::Size3{80, 1, 1},
                        .arguments = {launch::BufferArgument{.size = bufferBytes}},
                        .memory = {{.bytes = std::vector<uint8_t>(bufferBytes),
                                    .written = launch::RangeSet::whole(bufferBytes / 2)}}};
  engine::Program(launch.program)
      .run(launch,
           {.checks = engine::Checks::parse(checks[choice / std::size(gpus) % std::size(checks)]),
            .threads = 1,
            .timeoutSeconds = 0.01});
}
