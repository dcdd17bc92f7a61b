// The program is host_support.c, then the source and the data as arrays, then a main function of
// plain calls that a person can follow and edit.
#include "reduce/host_program.h"

#include "launch/names.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace kloupe::embedded {
extern const std::string_view hostSupport;
extern const std::string_view hostSvmSupport;
} // namespace kloupe::embedded

namespace kloupe::reduce {
namespace {

using namespace launch;

std::string stringLiteral(std::string_view text) {
  std::string literal = "\"";
  for (unsigned char c : text) {
    if (c == '\n')
      literal += "\\n";
    else if (c == '"' || c == '\\' || (c == '?' && literal.back() == '?')) // no trigraphs
      literal += {'\\', static_cast<char>(c)};
    else if (c < ' ' || c > '~')
      literal += fmt::format("\\{:03o}", c);
    else
      literal += static_cast<char>(c);
  }
  return literal + '"';
}

template <typename Numbers>
std::string array(std::string_view type, const std::string &name, const Numbers &numbers) {
  constexpr size_t perLine = 16;
  std::string text = fmt::format("static const {} {}[] = {{", type, name);
  for (size_t at = 0; at < numbers.size(); ++at) {
    if (at != 0)
      text += ',';
    text += at % perLine == 0 && numbers.size() > perLine ? "\n    " : at == 0 ? "" : " ";
    text += std::to_string(numbers[at]);
  }
  return text + "};\n";
}

std::string_view flagsOf(Access access) {
  if (access == Access::ReadWrite)
    return "CL_MEM_READ_WRITE";
  return access == Access::ReadOnly ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY";
}

/// OpenCL's value, with its name beside it.
template <typename Enum> std::string constant(Enum value) {
  return fmt::format("{:#x} /* {} */", static_cast<uint32_t>(value), spellingOf(value));
}

class Generator {
public:
  explicit Generator(const Launch &subject) : launch(subject) {}

  std::string generate(std::string_view remark) {
    addKernel();
    for (size_t index = 0; index < launch.memory.size(); ++index)
      addMemory(index);
    for (size_t index = 0; index < launch.memory.size(); ++index)
      addPointers(index);
    for (size_t index = 0; index < launch.arguments.size(); ++index)
      std::visit([&](const auto &argument) { addArgument(index, argument); },
                 launch.arguments[index]);
    for (auto [name, sizes] :
         {std::pair("offset", launch.offset), {"global", launch.global}, {"local", *launch.local}})
      data += array("size_t", name, std::span(sizes).first(launch.dimensions));
    call("runKernel({}, offset, global, local)", launch.dimensions);
    return fmt::format("{}{}\n/* {} */\n\n{}\nint main(int argc, char **argv) {{\n"
                       "  openDevice(argc, argv);\n{}{}  return 0;\n}}\n",
                       embedded::hostSupport, usesSvm ? embedded::hostSvmSupport : "", remark, data,
                       calls, saves);
  }

private:
  template <typename... Args> void call(fmt::format_string<Args...> text, Args &&...args) {
    calls += "  " + fmt::format(text, std::forward<Args>(args)...) + ";\n";
  }

  void addKernel() {
    const Unit &unit = launch.program->units.front();
    data += "static const char *source[] = {\n";
    for (std::string_view line : splitLines(unit.sources.front().text))
      data += fmt::format("    {},\n", stringLiteral(std::string(line) + '\n'));
    data += "};\n";
    call("buildKernel(source, COUNT(source), {}, {})", stringLiteral(unit.options),
         stringLiteral(launch.kernel));
  }

  /// That of the arguments which show the whole memory, if all agree.
  Access accessOf(size_t memory) const {
    std::optional<Access> access;
    for (const Argument &argument : launch.arguments)
      if (auto window = windowOf(argument); window && window->memory == memory)
        access =
            access.value_or(window->access) == window->access ? window->access : Access::ReadWrite;
    return access.value_or(Access::ReadWrite);
  }

  void addMemory(size_t index) {
    const Memory &memory = launch.memory[index];
    bool svm = memory.svmAddress != 0;
    usesSvm |= svm;
    if (svm)
      call("unsigned char *memory{} = makeShared({})", index, memory.bytes.size());
    else
      call("cl_mem memory{} = makeBuffer({}, {})", index, flagsOf(accessOf(index)),
           memory.bytes.size());
    if (memory.written.empty())
      return;
    std::vector<uint64_t> runs;
    std::vector<uint8_t> bytes;
    for (const Range &range : memory.written.ranges()) {
      runs.insert(runs.end(), {range.begin, range.end - range.begin});
      bytes.insert(bytes.end(), memory.bytes.data() + range.begin, memory.bytes.data() + range.end);
    }
    data += array("size_t", fmt::format("runs{}", index), runs);
    data += array("unsigned char", fmt::format("data{}", index), bytes);
    call("{0}(memory{1}, runs{1}, COUNT(runs{1}), data{1})", svm ? "writeSharedRuns" : "writeRuns",
         index);
  }

  /// A word of shared virtual memory that lies within such memory is taken for a pointer.
  void addPointers(size_t index) {
    const Memory &memory = launch.memory[index];
    if (memory.svmAddress == 0)
      return;
    call("shareWithKernel(memory{})", index);
    for (const Range &range : memory.written.ranges()) {
      for (uint64_t at = (range.begin + 7) / 8 * 8; at + 8 <= range.end; at += 8) {
        uint64_t word = 0;
        std::memcpy(&word, &memory.bytes[at], sizeof word);
        auto target = std::ranges::find_if(launch.memory, [&](const Memory &other) {
          return other.svmAddress != 0 && word - other.svmAddress <= other.bytes.size();
        });
        if (target != launch.memory.end())
          call("writePointer(memory{} + {}, memory{} + {})", index, at,
               target - launch.memory.begin(), word - target->svmAddress);
      }
    }
  }

  /// The memory itself, or a sub-buffer of it.
  std::string bufferFor(const Window &window) const {
    if (window.range == Range{0, launch.memory[window.memory].bytes.size()})
      return fmt::format("memory{}", window.memory);
    return fmt::format("makeSubBuffer(memory{}, {}, {}, {})", window.memory, flagsOf(window.access),
                       window.range.begin, window.range.end - window.range.begin);
  }

  void addArgument(size_t index, const BufferArgument &buffer) {
    bool svm = launch.memory[buffer.memory].svmAddress != 0;
    if (svm) {
      call("unsigned char *argument{} = memory{} + {}", index, buffer.memory, buffer.offset);
      call("CHECK(clSetKernelArgSVMPointer(kernel, {0}, argument{0} + {1}))", index,
           buffer.pointerOffset);
    } else {
      call("cl_mem argument{} = {}", index, bufferFor(*windowOf(buffer)));
      call("setMemory({0}, argument{0})", index);
    }
    if (buffer.access != Access::ReadOnly)
      saves += fmt::format("  {0}(\"arg{1}.out.bin\", argument{1}, {2});\n",
                           svm ? "saveShared" : "saveBuffer", index, buffer.size);
  }

  void addArgument(size_t index, const ImageArgument &argument) {
    const Image &image = argument.image;
    auto [width, height, depth] = image.region();
    call("cl_mem argument{} = makeImage({}, {}, {},\n      {}, {}, {}, {}, {})", index,
         bufferFor(*windowOf(argument)), flagsOf(argument.access), constant(image.type),
         constant(image.order), constant(image.channelType), width, height, depth);
    call("setMemory({0}, argument{0})", index);
    if (argument.access != Access::ReadOnly)
      saves += fmt::format("  saveImage(\"arg{0}.out.bin\", argument{0}, {1}, {2}, {3}, {4});\n",
                           index, image.byteSize(), width, height, depth);
  }

  void addArgument(size_t index, const Sampler &sampler) {
    call("setSampler({}, {}, {}, {})", index, sampler.normalized ? "CL_TRUE" : "CL_FALSE",
         constant(sampler.addressing), constant(sampler.filter));
  }

  void addArgument(size_t index, const LocalArgument &local) {
    call("CHECK(clSetKernelArg(kernel, {}, {}, NULL))", index, local.size);
  }

  void addArgument(size_t index, const ValueArgument &value) {
    data += array("unsigned char", fmt::format("value{}", index), value.bytes);
    call("CHECK(clSetKernelArg(kernel, {0}, sizeof value{0}, value{0}))", index);
  }

  void addArgument(size_t index, const NullArgument &) { call("setMemory({}, NULL)", index); }

  const Launch &launch;
  std::string data;
  std::string calls;
  std::string saves;
  bool usesSvm = false;
};

} // namespace

std::string hostProgram(const Launch &launch, std::string_view remark) {
  return Generator(launch).generate(remark);
}

} // namespace kloupe::reduce
