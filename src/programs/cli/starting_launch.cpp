#include "cli/starting_launch.h"

#include "assemble/readable.h"
#include "cli/messages.h"
#include "engine/engine.h"
#include "formats/walk.h"
#include "support/files.h"
#include "support/text.h"

#include <filesystem>

namespace kloupe::cli {
namespace {

using engine::Parameter;

constexpr uint64_t groupSize = 64;
constexpr uint64_t elements = 4096;

std::string asJson(std::string_view text) {
  std::string json = "\"";
  for (const char letter : validUtf8(text))
    json += letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' '
                ? fmt::format("\\u{:04x}", letter)
                : std::string(1, letter);
  return json + '"';
}

/// An AMD binary names a type, but its parameters check only a size.
std::optional<launch::Scalar> elementOf(const Parameter &parameter) {
  const std::optional<launch::ElementType> named = launch::parseElementType(parameter.baseType);
  return parameter.element || !named ? parameter.element : named->scalar;
}

/// Every number is 1, which is safe as a divisor, a count and a stride.
std::string valueFor(const Parameter &parameter) {
  using enum launch::Scalar;
  const std::optional<launch::Scalar> element = elementOf(parameter);
  const launch::Scalar scalar = element.value_or(parameter.size == 4   ? Int
                                                 : parameter.size == 8 ? Long
                                                                       : UChar);
  // A file may not tell the size of a struct, and then takes any.
  const uint64_t count = (parameter.size == 0 ? sizeof(uint64_t) : parameter.size) / sizeOf(scalar);
  const bool isOpaque = !element && count > 1;
  const std::string numbers = join(std::vector<std::string>(count, isOpaque ? "0" : "1"), ", ");
  const std::string value = fmt::format(R"("value": "{}", "data": [{}])", nameOf(scalar), numbers);
  return isOpaque ? fmt::format(R"("struct": [{{{}}}])", value) : value;
}

std::string imageFor(std::string_view type) {
  const bool isDepth = type.find("_depth") != std::string_view::npos;
  const std::string_view kind = type.substr(5, type.find(isDepth ? "_depth" : "_t") - 5);
  const size_t axes = kind[0] - '0' + (kind.ends_with("array") ? 1 : 0);
  return fmt::format(R"("image": "{}", "size": [{}], {}"fill": 0)", kind,
                     join(std::vector(axes, std::to_string(groupSize)), ", "),
                     isDepth ? R"("order": "DEPTH", )" : "");
}

std::string argumentFor(const Parameter &parameter) {
  if (parameter.kind == Parameter::Kind::Pipe || parameter.kind == Parameter::Kind::Queue)
    fail("a launch file cannot give `{}` an argument", parameter.declaration);
  if (parameter.kind == Parameter::Kind::Sampler)
    return R"("sampler": {})";
  if (parameter.kind == Parameter::Kind::Image)
    return imageFor(parameter.baseType);
  if (parameter.baseType == "CUtensorMap" && !parameter.mayBeAddress)
    return fmt::format(
        R"("tensor_map": {{"size": [64, 64], "box": [32, 32], "swizzle": 0}}, "buffer": "float", "count": {}, "fill": 0)",
        elements);
  if (parameter.kind == Parameter::Kind::Pointer && parameter.space == engine::Space::Local)
    return fmt::format(R"("local": {})", elements);
  if (parameter.kind == Parameter::Kind::Value &&
      (!parameter.mayBeAddress ||
       (parameter.element
            ? parameter.baseType.empty()
            : elementOf(parameter) && parameter.declaration.find('*') == std::string::npos)))
    return valueFor(parameter);
  return fmt::format(R"("buffer": "{}", "count": {}, "fill": 0)",
                     nameOf(elementOf(parameter).value_or(launch::Scalar::Float)), elements);
}

const engine::Signature &choose(const engine::Program &program, const Input &input,
                                const std::string &pattern) {
  const Input selection{.kernel = pattern};
  std::vector<std::string> all;
  std::vector<std::string> matching;
  for (const engine::Signature &kernel : program.kernels()) {
    if (kernel.name == pattern)
      return kernel;
    all.push_back(kernel.name);
    if (selection.selectsFunction(kernel.name))
      matching.push_back(kernel.name);
  }
  if (matching.empty())
    fail("{}: no kernel matches '{}'; it has {}", input.path, pattern,
         all.empty() ? "none" : join(all, ", "));
  if (matching.size() > 1)
    fail("{}: '{}' matches more than one kernel: {}", input.path, pattern, join(matching, ", "));
  return program.kernel(matching.front());
}

} // namespace

void writeStartingLaunch(const Input &input, const std::string &kernel,
                         const std::string &outputPath) {
  namespace fs = std::filesystem;
  if (input.path == "-")
    fail("--launch needs a file that the launch can name, not standard input");
  const Bytes bytes = readFile(input.path);
  const model::Part part = model::Part::of(input.path, bytes);
  const formats::Format *format = formats::identify(part);
  const bool fromSource = (!format || format->name == "text") && !assemble::isAssembly(part);
  launch::Program source;
  if (fromSource)
    source.units.push_back({{{input.path, std::string(plainText(bytes.text()))}},
                            input.buildOptions,
                            fs::current_path()});
  else
    source = {.binary = {bytes.span().begin(), bytes.span().end()},
              .binaryName = input.path,
              .arch = input.arch};
  const engine::Program program(std::make_shared<const launch::Program>(std::move(source)));
  const engine::Signature &signature = choose(program, input, kernel);

  const fs::path folder = outputPath.empty() || outputPath == "-"
                              ? fs::current_path()
                              : fs::absolute(outputPath).parent_path();
  const std::string file = asJson(fs::proximate(input.path, folder).string());
  const auto sizes = [](const launch::Size3 &size) {
    return fmt::format("[{}, {}, {}]", size[0], size[1], size[2]);
  };
  const std::string block = sizes(signature.requiredLocalSize.value_or(
      launch::Size3{std::min(groupSize, signature.mostGroupSize.value_or(groupSize)), 1, 1}));
  std::string text = fromSource ? fmt::format(R"({{"source": {})", file)
                                : fmt::format(R"({{"version": 2, "binary": {})", file);
  if (const std::string &extra = fromSource ? input.buildOptions : input.arch; !extra.empty())
    text += fmt::format(R"(, "{}": {})", fromSource ? "options" : "arch", asJson(extra));
  text += fmt::format(", \"kernel\": {},\n ", asJson(signature.name));
  if (signature.terms == findings::Terms::Cuda)
    text += fmt::format(R"("grid": {}, "block": {}, "shared": 0)",
                        sizes(signature.requiredCluster.value_or(launch::Size3{1, 1, 1})), block);
  else
    text += fmt::format(R"("global": {0}, "local": {0})", block);
  std::vector<std::string> arguments;
  for (const Parameter &parameter : signature.parameters)
    arguments.push_back(fmt::format(R"({{"comment": {}, {}}})", asJson(parameter.declaration),
                                    argumentFor(parameter)));
  writeFile(outputPath,
            fmt::format("{},\n \"args\": [{}]}}\n", text, join(arguments, ",\n          ")));
  if (!fromSource && signature.parameters.empty() && signature.terms != findings::Terms::Cuda)
    messages().note(
        "the file describes no arguments; if the kernel takes some, list them in order");
  messages().note("the sizes and values are only a start: set them to those of the real launch");
}

} // namespace kloupe::cli
