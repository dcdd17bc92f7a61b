#include "captures/listing.h"

#include "launch/file/find.h"
#include "launch/launch_file.h"
#include "launch/names.h"
#include "launch/tensor_map.h"
#include "render/json.h"
#include "support/error.h"
#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>
#include <filesystem>

namespace kloupe::captures {
namespace {

using launch::Launch;

std::vector<std::string> findLaunches(const std::string &path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored))
    return launch::findLaunchFolders(path);
  if (!launch::looksLikeLaunchFile(path))
    return {};
  const Bytes file = readFile(path);
  const std::string_view text = withContext(path, [&] { return plainText(file.text()); });
  const bool hasSize = text.find("\"global\"") != text.npos || text.find("\"grid\"") != text.npos;
  return hasSize ? std::vector{path} : std::vector<std::string>{};
}

std::vector<uint64_t> used(const Launch &launch, const launch::Size3 &sizes) {
  return {sizes.begin(), sizes.begin() + launch.dimensions};
}

std::string product(const std::vector<uint64_t> &sizes) {
  std::string text;
  for (const uint64_t size : sizes)
    text += (text.empty() ? "" : " x ") + std::to_string(size);
  return text;
}

std::string describeMemory(const Launch &launch, size_t index, const launch::Window &window) {
  const auto *image = std::get_if<launch::ImageArgument>(&launch.arguments[index]);
  const launch::Memory &memory = launch.memory[window.memory];
  std::string text =
      image ? fmt::format("{} image, {} {}", spellingOf(image->image.type),
                          spellingOf(image->image.order), spellingOf(image->image.channelType))
            : std::string(memory.svmAddress != 0 ? "shared virtual memory" : "buffer");
  text += fmt::format(", {} bytes, {}", window.range.end - window.range.begin,
                      spellingOf(window.access));
  if (!memory.written.covers(window.range))
    text += memory.written.slice(window.range).empty() ? ", uninitialized" : ", partly initialized";
  for (size_t earlier = 0; earlier < index; ++earlier)
    if (const auto other = windowOf(launch.arguments[earlier]);
        other && other->memory == window.memory)
      return text + fmt::format(", shares memory with argument {}", earlier);
  return text;
}

std::string describeArgument(const Launch &launch, size_t index) {
  const launch::Argument &argument = launch.arguments[index];
  if (const auto window = windowOf(argument))
    return describeMemory(launch, index, *window);
  if (const auto tensor = windowReachedBy(argument, launch))
    return "tensor map of " + describeMemory(launch, index, *tensor);
  if (const auto *local = std::get_if<launch::LocalArgument>(&argument))
    return fmt::format("local memory, {} bytes", local->size);
  if (const auto *sampler = std::get_if<launch::Sampler>(&argument))
    return fmt::format("sampler, {}, {}{}", spellingOf(sampler->addressing),
                       spellingOf(sampler->filter), sampler->normalized ? ", normalized" : "");
  const auto *value = std::get_if<launch::ValueArgument>(&argument);
  if (!value)
    return "null";
  constexpr size_t mostShown = 32;
  std::string text = fmt::format("value, {} bytes:", value->bytes.size());
  for (size_t at = 0; at < std::min(value->bytes.size(), mostShown);
       at += value->element ? sizeOf(*value->element) : 1)
    text += value->element ? " " + formatNumber(*value->element, &value->bytes[at])
                           : fmt::format(" {:02x}", value->bytes[at]);
  return text + (value->bytes.size() > mostShown ? " ..." : "");
}

void writeText(Output &output, const std::string &path, const Launch &launch) {
  const auto row = [&](std::string_view label, const std::string &text) {
    output.print("  {:<12}{}\n", label, printable(text));
  };
  output.print("{}: {}{}, global {}{}\n", printable(path),
               launch.number != 0 ? fmt::format("launch {}, ", launch.number) : "",
               printable(launch.kernel), product(used(launch, launch.global)),
               launch.local ? ", local " + product(used(launch, *launch.local)) : "");
  for (const launch::Unit &unit : launch.program->units) {
    for (const launch::SourceFile &source : unit.sources)
      row("source", source.name);
    for (const launch::SourceFile &header : unit.headers)
      row("header", header.name);
    if (!unit.options.empty())
      row("options", unit.options);
  }
  if (launch.program->device)
    row("device", launch.program->device->name + ", " + launch.program->device->driver);
  if (!launch.program->binary.empty())
    row("binary", fmt::format("{} bytes", launch.program->binary.size()));
  for (size_t index = 0; index < launch.arguments.size(); ++index)
    row(fmt::format("argument {}", index), describeArgument(launch, index));
  if (launch.number != 0 && !launch.memory.empty())
    row("outputs", hasOutputs(launch) ? "captured" : "none: the driver did not finish this launch");
  if (!launch.hostStack.empty())
    row("enqueued by", launch.hostStack.front());
}

void writeJson(render::Json &json, const std::string &path, const Launch &launch) {
  json.field("path", path);
  json.field("launch", launch.number);
  json.field("kernel", launch.kernel);
  json.list("global", used(launch, launch.global));
  if (launch.local)
    json.list("local", used(launch, *launch.local));
  json.array("sources", [&] {
    for (const launch::Unit &unit : launch.program->units)
      for (const launch::SourceFile &source : unit.sources)
        json.value(source.name);
  });
  json.array("arguments", [&] {
    for (size_t index = 0; index < launch.arguments.size(); ++index)
      json.value(describeArgument(launch, index));
  });
  if (launch.program->device)
    json.field("device", launch.program->device->name);
  json.field("binary_bytes", launch.program->binary.size());
  json.field("outputs", hasOutputs(launch));
  json.list("host_stack", launch.hostStack);
}

} // namespace

bool list(const std::string &path, bool json, const std::string &outputPath,
          const Diagnostics &diagnostics) {
  const std::vector<std::string> paths = findLaunches(path);
  if (paths.empty())
    return false;
  const auto forEachLaunch = [&](const auto &visit) {
    for (const std::string &each : paths) {
      try {
        visit(each, launch::readLaunchOutline(each));
      } catch (const Error &error) {
        if (paths.size() == 1)
          throw;
        diagnostics.damage("{}", error.what());
      }
    }
  };
  Output output(outputPath);
  if (json) {
    render::Json::document(output, [&](render::Json &document) {
      document.field("format", paths.front() == path ? "launch" : "capture");
      document.array("modules", [] {});
      document.array("launches", [&] {
        forEachLaunch([&](const std::string &each, const Launch &launch) {
          document.object([&] { writeJson(document, each, launch); });
        });
      });
    });
  } else {
    forEachLaunch(
        [&](const std::string &each, const Launch &launch) { writeText(output, each, launch); });
  }
  output.commit();
  return true;
}

} // namespace kloupe::captures
