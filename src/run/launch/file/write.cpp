// Writes a launch as a folder that is complete by itself.
#include "launch/content_store.h"
#include "launch/file/tensors.h"
#include "launch/launch_file.h"
#include "launch/names.h"
#include "support/files.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace kloupe::launch {
namespace {

using Json = nlohmann::ordered_json;

/// Smaller sources are copied, not linked, so that editing one launch's source leaves the others
/// alone.
constexpr size_t sharedSourceSize = size_t{64} << 10;

std::string dump(const Json &json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// One line for each key, and for each member of a list of objects.
std::string layOut(const Json &root) {
  std::string text;
  for (const auto &[key, value] : root.items()) {
    text += fmt::format("{}\n  \"{}\": ", text.empty() ? "{" : ",", key);
    if (!value.is_array() || value.empty() || value.front().is_number()) {
      text += dump(value);
      continue;
    }
    for (const Json &item : value)
      text += fmt::format("{}\n    {}", &item == &value.front() ? "[" : ",", dump(item));
    text += "\n  ]";
  }
  return text + "\n}\n";
}

Json firstOf(const Size3 &sizes, size_t count) {
  return std::vector(sizes.begin(), sizes.begin() + count);
}

Json describeDevice(const Device &device) {
  Json json{{"name", device.name},
            {"driver", device.driver},
            {"version", device.version},
            {"images", device.imageSupport},
            {"extensions", device.extensions},
            {"macros", device.macros},
            {"undefined", device.undefinedMacros}};
  if (device.addressBits != 64)
    json["address_bits"] = device.addressBits;
  return json;
}

Json describeImage(const Image &image) {
  const size_t axes = axesOf(image.type) + (isArray(image.type) ? 1 : 0);
  return {{"image", spellingOf(image.type)},
          {"size", firstOf(image.region(), axes)},
          {"order", spellingOf(image.order)},
          {"type", spellingOf(image.channelType)}};
}

/// Numbers where they keep every bit; otherwise bytes.
Json describeValue(const ValueArgument &value) {
  const Json asBytes{{"struct", Json::array({{{"value", "uchar"}, {"data", value.bytes}}})}};
  if (!value.element || value.bytes.size() % sizeOf(*value.element) != 0)
    return asBytes;
  Json numbers = Json::array();
  for (size_t at = 0; at < value.bytes.size(); at += sizeOf(*value.element)) {
    const double number = loadNumber(*value.element, &value.bytes[at]);
    if (!std::isfinite(number))
      return asBytes;
    numbers.push_back(isFloating(*value.element)
                          ? Json(number)
                          : Json::parse(formatNumber(*value.element, &value.bytes[at])));
  }
  return {{"value", nameOf(*value.element)}, {"data", numbers}};
}

bool unwrittenBytesAreZero(const Memory &memory) {
  const auto zero = [&](uint64_t begin, uint64_t end) {
    return std::all_of(memory.bytes.data() + begin, memory.bytes.data() + end,
                       [](uint8_t byte) { return byte == 0; });
  };
  uint64_t gap = 0;
  for (const Range &range : memory.written.ranges()) {
    if (!zero(gap, range.begin))
      return false;
    gap = range.end;
  }
  return zero(gap, memory.bytes.size());
}

bool isCompiled(const Program &program) {
  return program.units.empty() &&
         (!program.binaryName.empty() || !program.arch.empty() || !program.linked.empty());
}

bool needsVersion2(const Launch &launch) {
  return isCompiled(*launch.program) || launch.sharedBytes != 0 || launch.cooperative ||
         launch.cluster != Size3{1, 1, 1};
}

/// Nothing unless the groups are all whole.
std::optional<Size3> gridOf(const Launch &launch) {
  Size3 grid{};
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    const uint64_t block = launch.local ? (*launch.local)[axis] : 0;
    if (block == 0 || launch.global[axis] % block != 0)
      return std::nullopt;
    grid[axis] = launch.global[axis] / block;
  }
  return grid;
}

void addRange(Json &root, const Launch &launch) {
  const std::optional<Size3> grid = needsVersion2(launch) ? gridOf(launch) : std::nullopt;
  root[grid ? "grid" : "global"] = firstOf(grid.value_or(launch.global), launch.dimensions);
  if (launch.local)
    root[grid ? "block" : "local"] = firstOf(*launch.local, launch.dimensions);
  if (launch.offset != Size3{})
    root["offset"] = firstOf(launch.offset, launch.dimensions);
  if (launch.cluster != Size3{1, 1, 1})
    root["cluster"] = firstOf(launch.cluster, launch.dimensions);
  if (launch.sharedBytes != 0)
    root["shared"] = launch.sharedBytes;
  if (launch.cooperative)
    root["cooperative"] = true;
}

class Writer {
public:
  Writer(const Launch &subject, std::string destination, ContentStore &files)
      : launch(subject), folder(std::move(destination)), store(files) {}

  void write() {
    makeFolder(folder);
    const bool isNew = needsVersion2(launch) || launch.program->has32BitDevice();
    Json root{{"version", isNew ? 2 : 1}, {"kernel", launch.kernel}};
    if (launch.number != 0)
      root["launch"] = launch.number;
    addRange(root, launch);
    addSharedMemory(root);
    root["args"] = Json::array();
    for (size_t index = 0; index < launch.arguments.size(); ++index)
      root["args"].push_back(describeArgument(index));
    addProgram(root, *launch.program);
    if (!launch.hostStack.empty())
      root["host_stack"] = launch.hostStack;
    writeFile(folder + "/launch.json", layOut(root));
  }

private:
  /// A name in the folder that looks like `original` and that nothing else has.
  std::string freshName(const std::string &original) {
    std::string base = original.substr(original.rfind('/') + 1, 100);
    std::ranges::replace_if(
        base,
        [](unsigned char letter) {
          return std::isalnum(letter) == 0 && letter != '.' && letter != '-';
        },
        '_');
    if (base.empty() || base.starts_with('.') || base.ends_with(".bin") || base.ends_with(".json"))
      base = "source" + base + ".cl";
    std::string name = base;
    for (unsigned copy = 2; !sourceNames.insert(name).second; ++copy)
      name = fmt::format("{}-{}", copy, base);
    return name;
  }

  Json saveSource(const SourceFile &source) {
    const std::string file = freshName(source.name);
    if (source.text.size() < sharedSourceSize)
      writeFile(folder + "/" + file, source.text);
    else
      store.write(folder + "/" + file, source.text);
    return file == source.name ? Json(file) : Json{{"name", source.name}, {"file", file}};
  }

  std::string saveData(const std::string &name, std::span<const uint8_t> bytes) {
    store.write(folder + "/" + name, asText(bytes));
    return name;
  }

  void addUnit(Json &json, const Unit &unit) {
    for (const SourceFile &source : unit.sources)
      json["source"].push_back(saveSource(source));
    if (unit.sources.size() == 1)
      json["source"] = Json(json["source"].front());
    if (!unit.options.empty())
      json["options"] = unit.options;
    if (unit.sealed)
      json["directory"] = unit.directory;
    for (const SourceFile &header : unit.headers)
      json["headers"].push_back(saveSource(header));
  }

  void addProgram(Json &root, const Program &program) {
    for (const Unit &unit : program.units)
      addUnit(program.units.size() == 1 ? root : root["units"].emplace_back(Json::object()), unit);
    if (!program.linkOptions.empty())
      root["link_options"] = program.linkOptions;
    if (isCompiled(program) && !program.binaryName.empty())
      root["binary"] = saveSource({program.binaryName, std::string(asText(program.binary))});
    else if (!program.binary.empty())
      root["binary"] = saveData(unnamedBinary, program.binary);
    for (const SourceFile &file : program.linked)
      root["link"].push_back(saveSource(file));
    if (isCompiled(program) && !program.arch.empty())
      root["arch"] = program.arch;
    if (program.device)
      root["device"] = describeDevice(*program.device);
  }

  void addContents(Json &json, const Memory &memory, const std::string &stem) {
    if (memory.written.covers({0, memory.bytes.size()})) {
      json["file"] = saveData(stem + ".in.bin", memory.bytes);
    } else if (const bool packs = unwrittenBytesAreZero(memory);
               !packs || !memory.written.empty()) {
      std::vector<uint8_t> packed;
      json["written"] = Json::array();
      for (const Range &range : memory.written.ranges()) {
        json["written"].push_back({range.begin, range.end});
        packed.insert(packed.end(), memory.bytes.data() + range.begin,
                      memory.bytes.data() + range.end);
      }
      json["packed"] = packs;
      json["file"] = saveData(stem + ".in.bin", packs ? packed : memory.bytes);
    }
    if (memory.output)
      json["output"] = saveData(stem + ".out.bin", *memory.output);
  }

  Json describeMemory(const Memory &memory, const std::string &stem) {
    const Scalar element =
        memory.bytes.size() % sizeOf(memory.element) == 0 ? memory.element : Scalar::UChar;
    Json json{{"buffer", nameOf(element)}, {"count", memory.bytes.size() / sizeOf(element)}};
    addContents(json, memory, stem);
    return json;
  }

  /// Whether just one argument refers to the memory, and to all of it, so that it can be written
  /// there.
  bool belongsToOneArgument(size_t index) const {
    unsigned users = 0;
    for (const Argument &argument : launch.arguments) {
      const auto window = windowOf(argument);
      if (!window || window->memory != index)
        continue;
      const auto *buffer = std::get_if<BufferArgument>(&argument);
      if (window->range != Range{0, launch.memory[index].bytes.size()} ||
          (buffer && buffer->pointerOffset != 0))
        return false;
      ++users;
    }
    return users == 1 && launch.memory[index].svmAddress == 0;
  }

  void addSharedMemory(Json &root) {
    for (size_t index = 0; index < launch.memory.size(); ++index) {
      if (belongsToOneArgument(index))
        continue;
      const size_t place = sharedPlace.size();
      sharedPlace[index] = place;
      Json json = describeMemory(launch.memory[index], fmt::format("memory{}", place));
      if (launch.memory[index].svmAddress != 0)
        json["svm_address"] = fmt::format("{:#x}", launch.memory[index].svmAddress);
      root["memory"].push_back(json);
    }
  }

  Json describeWindow(size_t index, const Window &window) {
    const auto *image = std::get_if<ImageArgument>(&launch.arguments[index]);
    const auto *buffer = std::get_if<BufferArgument>(&launch.arguments[index]);
    const std::string stem = fmt::format("arg{}", index);
    Json json = image ? describeImage(image->image) : Json::object();
    if (const auto shared = sharedPlace.find(window.memory); shared != sharedPlace.end()) {
      json["memory"] = shared->second;
      json["offset"] = window.range.begin;
      if (buffer)
        json["size"] = buffer->size;
      if (buffer && buffer->pointerOffset != 0)
        json["pointer"] = buffer->pointerOffset;
    } else if (image) {
      addContents(json, launch.memory[window.memory], stem);
    } else {
      json = describeMemory(launch.memory[window.memory], stem);
    }
    if (window.access != Access::ReadWrite)
      json["access"] = spellingOf(window.access);
    return json;
  }

  Json describeArgument(size_t index) {
    const Argument &argument = launch.arguments[index];
    if (const auto window = windowOf(argument))
      return describeWindow(index, *window);
    if (const auto tensor = windowReachedBy(argument, launch))
      if (const TensorMap map = *hostMapOf(argument);
          faultOf(map, map.rankLessOne + 1, map.isIm2col).empty())
        return {{"tensor_map", describeTensorMap(map)},
                {"memory", sharedPlace.at(tensor->memory)},
                {"offset", tensor->range.begin}};
    if (const auto *value = std::get_if<ValueArgument>(&argument))
      return describeValue(*value);
    if (const auto *local = std::get_if<LocalArgument>(&argument))
      return {{"local", local->size}};
    if (const auto *sampler = std::get_if<Sampler>(&argument))
      return {{"sampler",
               {{"normalized", sampler->normalized},
                {"addressing", spellingOf(sampler->addressing)},
                {"filter", spellingOf(sampler->filter)}}}};
    return nullptr;
  }

  const Launch &launch;
  std::string folder;
  ContentStore &store;
  std::set<std::string> sourceNames;
  std::map<size_t, size_t> sharedPlace; ///< From an index into Launch::memory to one into "memory".
};

} // namespace

void writeLaunchFile(const Launch &launch, const std::string &folder, ContentStore &store) {
  Writer(launch, folder, store).write();
}

void writeLaunchFile(const Launch &launch, const std::string &folder) {
  ContentStore store;
  writeLaunchFile(launch, folder, store);
}

void writeArgumentFiles(const Launch &launch, const std::string &folder) {
  makeFolder(folder);
  for (size_t index = 0; index < launch.arguments.size(); ++index)
    if (const auto window = windowReachedBy(launch.arguments[index], launch))
      writeFile(fmt::format("{}/arg{}.bin", folder, index),
                asText(launch.memory[window->memory].bytes)
                    .substr(window->range.begin, window->range.end - window->range.begin));
}

} // namespace kloupe::launch
