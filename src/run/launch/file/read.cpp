// Reads a launch file's program, sizes and arguments.
#include "launch/file/contents.h"
#include "launch/file/find.h"
#include "launch/file/tensors.h"
#include "launch/launch_file.h"
#include "support/files.h"
#include "support/text.h"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <map>

namespace kloupe::launch {
namespace {

/// Drivers give a kernel's parameters 1 to 4 KiB in all.
constexpr size_t mostArguments = 4096;

std::string textOr(const Node &node, const std::string &key) {
  const auto member = node.find(key);
  return member ? member->text() : "";
}

uint64_t countOr(const Node &node, const std::string &key, uint64_t otherwise) {
  const auto member = node.find(key);
  return member ? member->count() : otherwise;
}

std::vector<std::string> textsOr(const Node &node, const std::string &key) {
  const auto member = node.find(key);
  return member ? member->texts() : std::vector<std::string>{};
}

template <typename Enum> Enum choiceOr(const Node &node, const std::string &key, Enum otherwise) {
  const auto member = node.find(key);
  return member ? member->choice<Enum>() : otherwise;
}

std::string readText(const Node &path, Loader &loader) {
  const Bytes bytes = loader.file(path);
  const std::string_view text = withContext(path.text(), [&] { return plainText(bytes.text()); });
  return std::string(loader.keepsContents() ? text : "");
}

SourceFile readSourceFile(const Node &node, Loader &loader) {
  if (node.isString())
    return {node.text(), readText(node, loader)};
  node.allowKeys({"name", "file", "text"});
  if (node.has("file") == node.has("text"))
    node.reject(R"(give either "file" or "text")");
  if (const auto file = node.find("file"))
    return {node.has("name") ? textOr(node, "name") : file->text(), readText(*file, loader)};
  return {node.has("name") ? textOr(node, "name") : "source.cl", textOr(node, "text")};
}

std::vector<SourceFile> readSourceFiles(const Node &node, Loader &loader) {
  std::vector<SourceFile> files;
  for (const Node &item : node.isList() ? node.items() : std::vector{node})
    files.push_back(readSourceFile(item, loader));
  return files;
}

Unit readUnit(const Node &node, Loader &loader) {
  Unit unit;
  unit.sources = readSourceFiles(node.require("source"), loader);
  if (unit.sources.empty())
    node.require("source").reject("the list is empty");
  unit.options = textOr(node, "options");
  if (const auto headers = node.find("headers"))
    unit.headers = readSourceFiles(*headers, loader);
  unit.sealed = node.has("directory");
  unit.directory = unit.sealed ? textOr(node, "directory") : node.folder();
  if (unit.sealed && !unit.directory.starts_with('/'))
    node.require("directory").reject("expected an absolute path");
  return unit;
}

Device readDevice(const Node &node) {
  node.allowKeys(
      {"name", "driver", "version", "extensions", "images", "address_bits", "macros", "undefined"});
  Device device;
  device.name = textOr(node, "name");
  device.driver = textOr(node, "driver");
  device.version = static_cast<unsigned>(countOr(node, "version", device.version));
  device.extensions = textsOr(node, "extensions");
  device.imageSupport = !node.has("images") || node.require("images").boolean();
  if (const uint64_t bits = countOr(node, "address_bits", 64); bits == 32)
    device.addressBits = 32;
  else if (bits != 64)
    node.require("address_bits").reject("expected 32 or 64");
  device.macros = textsOr(node, "macros");
  device.undefinedMacros = textsOr(node, "undefined");
  return device;
}

Program readProgram(const Node &root, Loader &loader) {
  Program program;
  if (const auto units = root.find("units")) {
    for (const char *key : {"source", "options", "headers", "directory"})
      if (root.has(key))
        root.reject(R"(with "units", "{}" belongs in each unit)", key);
    for (const Node &unit : units->items()) {
      unit.allowKeys({"source", "options", "headers", "directory"});
      program.units.push_back(readUnit(unit, loader));
    }
  } else if (root.has("source") || !root.has("binary")) {
    program.units.push_back(readUnit(root, loader));
  }
  program.linkOptions = textOr(root, "link_options");
  if (const auto device = root.find("device"))
    program.device = readDevice(*device);
  if (const auto binary = root.find("binary")) {
    if (!binary->isString())
      binary->allowKeys({"file", "name"});
    const Node path = binary->isString() ? *binary : binary->require("file");
    const Bytes bytes = loader.file(path);
    program.binary.assign(bytes.span().begin(), bytes.span().end());
    if (!binary->isString() && binary->has("name"))
      program.binaryName = textOr(*binary, "name");
    else if (bytes.text().find(".include") != std::string_view::npos)
      // The assembler looks for included files beside this name.
      program.binaryName = (std::filesystem::path(path.folder()) / path.text()).lexically_normal();
    else if (path.text() != unnamedBinary)
      program.binaryName = path.text();
  }
  program.arch = textOr(root, "arch");
  if (const auto linked = root.find("link")) {
    if (!program.units.empty())
      linked->reject(R"(this is for PTX; list the parts of a source under "units")");
    program.linked = readSourceFiles(*linked, loader);
  }
  if (program.units.empty() && program.binary.empty())
    root.reject("there is neither a source nor a binary");
  return program;
}

/// Unused dimensions get `least`.
Size3 readSizes(const Node &node, size_t dimensions, uint64_t least) {
  if (node.length() != dimensions)
    node.reject("expected {}, found {}", counted(dimensions, "number"), node.length());
  Size3 sizes{least, least, least};
  uint64_t product = 1;
  for (size_t axis = 0; axis < dimensions; ++axis) {
    sizes[axis] = node.at(axis).count(least);
    if (least != 0 && __builtin_mul_overflow(product, sizes[axis], &product))
      node.reject("the product of the sizes does not fit in 64 bits");
  }
  return sizes;
}

unsigned countSizes(const Node &node) {
  if (node.length() < 1 || node.length() > 3)
    node.reject("expected 1 to 3 sizes, found {}", node.length());
  return static_cast<unsigned>(node.length());
}

/// As CUDA's dim3: one to three sizes, or a bare number.
Size3 readDim3(const Node &node, unsigned &dimensions) {
  if (!node.isList())
    return {node.count(1), 1, 1};
  dimensions = std::max(dimensions, countSizes(node));
  return readSizes(node, node.length(), 1);
}

void readGrid(const Node &root, Launch &launch) {
  const Node grid = root.require("grid");
  launch.global = readDim3(grid, launch.dimensions);
  launch.local = readDim3(root.require(root.has("local") ? "local" : "block"), launch.dimensions);
  uint64_t threads = 1;
  for (size_t axis = 0; axis < launch.global.size(); ++axis)
    if (__builtin_mul_overflow(launch.global[axis], (*launch.local)[axis], &launch.global[axis]) ||
        __builtin_mul_overflow(threads, launch.global[axis], &threads))
      grid.reject("the number of threads does not fit in 64 bits");
}

void readRange(const Node &root, Launch &launch) {
  for (const auto &[one, other] : {std::pair("global", "grid"), std::pair("local", "block")})
    if (root.has(one) && root.has(other))
      root.reject(R"(has both "{}" and "{}"; give one)", one, other);
  if (root.has("grid") || (root.has("block") && !root.has("global"))) {
    readGrid(root, launch);
  } else {
    const Node global = root.require("global");
    launch.dimensions = countSizes(global);
    launch.global = readSizes(global, launch.dimensions, 1);
    if (const auto local = root.find("local"))
      launch.local = readSizes(*local, launch.dimensions, 1);
    if (const auto block = root.find("block"))
      launch.local = readDim3(*block, launch.dimensions);
  }
  if (const auto cluster = root.find("cluster"))
    launch.cluster = readDim3(*cluster, launch.dimensions);
  launch.sharedBytes = countOr(root, "shared", 0);
  launch.cooperative = root.has("cooperative") && root.require("cooperative").boolean();
  if (const auto offset = root.find("offset")) {
    launch.offset = readSizes(*offset, launch.dimensions, 0);
    for (unsigned axis = 0; axis < launch.dimensions; ++axis)
      if (launch.offset[axis] > UINT64_MAX - launch.global[axis])
        offset->at(axis).reject("with the global size, this does not fit in 64 bits");
  }
}

Image readImageShape(const Node &node) {
  Image image;
  image.type = node.require("image").choice<ImageType>();
  image.order = choiceOr(node, "order", image.order);
  image.channelType = choiceOr(node, "type", image.channelType);
  if (image.pixelSize() == 0)
    node.reject("OpenCL has no images of order {} and type {}", spellingOf(image.order),
                spellingOf(image.channelType));

  const bool layered = isArray(image.type);
  const size_t axes = axesOf(image.type);
  Size3 sizes = readSizes(node.require("size"), axes + (layered ? 1 : 0), 1);
  if (sizes[0] * sizes[1] * sizes[2] > UINT64_MAX / image.pixelSize())
    node.require("size").reject("the image's size does not fit in 64 bits");
  if (layered)
    image.arraySize = std::exchange(sizes[axes], 1);
  image.width = sizes[0];
  image.height = sizes[1];
  image.depth = sizes[2];
  return image;
}

Sampler readSampler(const Node &node) {
  node.allowKeys({"normalized", "addressing", "filter"});
  Sampler sampler;
  sampler.normalized = node.has("normalized") && node.require("normalized").boolean();
  sampler.addressing = choiceOr(node, "addressing", sampler.addressing);
  sampler.filter = choiceOr(node, "filter", sampler.filter);
  return sampler;
}

/// Adds memory and arguments to a launch.
class ArgumentReader {
public:
  ArgumentReader(Launch &target, Loader &files) : launch(target), loader(files) {}

  void addSharedMemory(const Node &node) {
    node.allowKeys(withContentKeys({"buffer", "count", "svm_address"}));
    addBufferMemory(node);
    ++sharedCount;
    launch.memory.back().svmAddress = countOr(node, "svm_address", 0);
  }

  void addArgument(const Node &node) { launch.arguments.push_back(readArgument(node)); }

private:
  Argument readArgument(const Node &node) {
    if (node.isNull())
      return NullArgument{};
    if (node.has("tensor_map"))
      return readTensor(node);
    if (node.has("buffer"))
      return readBuffer(node);
    if (node.has("image"))
      return readImage(node);
    if (node.has("alias") || node.has("memory"))
      return readView(node);
    if (node.has("value") || node.has("struct"))
      return readValue(node);
    if (node.has("local")) {
      node.allowKeys({"local"});
      return LocalArgument{node.require("local").count(1)};
    }
    if (node.has("sampler")) {
      node.allowKeys({"sampler"});
      return readSampler(node.require("sampler"));
    }
    node.reject("expected null, or one of the keys buffer, value, struct, local, image, sampler, "
                "tensor_map, "
                "alias and memory");
  }

  /// Returns its size in bytes.
  uint64_t addMemory(const Node &node, ElementType type, std::optional<uint64_t> count) {
    Contents contents = readContents(node, type, count, loader);
    launch.memory.push_back(std::move(contents.memory));
    sizes.push_back(contents.size);
    return contents.size;
  }

  uint64_t addBufferMemory(const Node &node) {
    const auto count = node.find("count");
    return addMemory(node, node.require("buffer").elementType(),
                     count ? std::optional(count->count(1)) : std::nullopt);
  }

  BufferArgument readBuffer(const Node &node) {
    node.allowKeys(withContentKeys({"buffer", "count", "access"}));
    const uint64_t size = addBufferMemory(node);
    return {.memory = launch.memory.size() - 1,
            .size = size,
            .access = choiceOr(node, "access", Access::ReadWrite)};
  }

  BufferArgument readView(const Node &node) {
    node.allowKeys({"alias", "memory", "offset", "size", "pointer", "access"});
    const Window window = readWindow(
        node, node.has("size") ? std::optional(node.require("size").count(1)) : std::nullopt);
    const uint64_t size = window.range.end - window.range.begin;
    const uint64_t pointer = countOr(node, "pointer", 0);
    if (pointer > size)
      node.require("pointer").reject("is byte {} of {}", pointer, size);
    return {window.memory, window.range.begin, size, pointer, window.access};
  }

  ImageArgument readImage(const Node &node) {
    if (node.has("alias") || node.has("memory")) {
      node.allowKeys({"image", "size", "order", "type", "access", "alias", "memory", "offset"});
      const Image image = readImageShape(node);
      const Window window = readWindow(node, image.byteSize());
      return {window.memory, window.range.begin, image, window.access};
    }
    node.allowKeys(withContentKeys({"image", "size", "order", "type", "access"}));
    const Image image = readImageShape(node);
    const ElementType type{storageOf(image.channelType)};
    addMemory(node, type, image.byteSize() / type.size());
    return {launch.memory.size() - 1, 0, image, choiceOr(node, "access", Access::ReadWrite)};
  }

  ValueArgument readTensor(const Node &node) {
    Window window;
    if (node.has("alias") || node.has("memory")) {
      node.allowKeys({"tensor_map", "alias", "memory", "offset"});
      window = readWindow(node, std::nullopt);
    } else {
      node.allowKeys(withContentKeys({"tensor_map", "buffer", "count"}));
      window = {launch.memory.size(), {0, addBufferMemory(node)}};
    }
    tensors[launch.arguments.size()] = window;
    const auto bytes = std::bit_cast<std::array<uint8_t, sizeof(TensorMap)>>(
        readTensorMap(node.require("tensor_map"), addressOf(window.memory) + window.range.begin,
                      launch.memory[window.memory].element));
    return {{bytes.begin(), bytes.end()}};
  }

  /// Memory that has no address yet gets one, far above all that have.
  uint64_t addressOf(size_t index) {
    constexpr uint64_t gap = uint64_t{1} << 32;
    uint64_t end = uint64_t{1} << 44;
    for (size_t other = 0; other < sizes.size(); ++other)
      end = std::max(end, launch.memory[other].svmAddress + sizes[other]);
    uint64_t &address = launch.memory[index].svmAddress;
    return address = address != 0 ? address : (end / gap + 2) * gap;
  }

  /// What "alias" or "memory" refers to.
  Window readTarget(const Node &node) const {
    if (node.has("alias") && node.has("memory"))
      node.reject(R"(has both "alias" and "memory"; give one)");
    if (const auto alias = node.find("alias")) {
      const uint64_t index = alias->count();
      if (const auto tensor = tensors.find(index); tensor != tensors.end())
        return tensor->second;
      if (const auto window =
              index < launch.arguments.size() ? windowOf(launch.arguments[index]) : std::nullopt)
        return *window;
      alias->reject("argument {} is not an earlier buffer or image", index);
    }
    const uint64_t index = node.require("memory").count();
    if (index >= sharedCount)
      node.require("memory").reject("\"memory\" lists {}", counted(sharedCount, "buffer"));
    return {index, {0, sizes[index]}};
  }

  Window readWindow(const Node &node, std::optional<uint64_t> size) const {
    const Window target = readTarget(node);
    const uint64_t room = target.range.end - target.range.begin;
    const uint64_t offset = countOr(node, "offset", 0);
    if (offset >= room || size.value_or(0) > room - offset)
      node.reject("{} from offset {} do not fit in a buffer of {}",
                  size ? counted(*size, "byte") : "the bytes", offset, counted(room, "byte"));
    const uint64_t begin = target.range.begin + offset;
    return {target.memory,
            {begin, size ? begin + *size : target.range.end},
            choiceOr(node, "access", target.access)};
  }

  Launch &launch;
  Loader &loader;
  std::vector<uint64_t> sizes;      ///< Of each memory, which an outline has no bytes for.
  size_t sharedCount = 0;           ///< Of the members of "memory", which come first.
  std::map<size_t, Window> tensors; ///< By argument.
};

Launch readLaunch(const Node &root, Loader &loader) {
  if (const auto version = root.find("version"); version && version->count(1) > launchFileVersion)
    version->reject("this is version {}, and this kloupe reads up to version {}", version->count(),
                    launchFileVersion);
  root.allowKeys({"version", "source",       "options", "headers", "directory",
                  "units",   "link_options", "binary",  "device",  "kernel",
                  "global",  "local",        "offset",  "memory",  "args",
                  "launch",  "host_stack",   "expect",  "arch",    "link",
                  "grid",    "block",        "shared",  "cluster", "cooperative"});

  Launch launch;
  launch.program = std::make_shared<const Program>(readProgram(root, loader));
  launch.kernel = root.require("kernel").text();
  readRange(root, launch);
  ArgumentReader reader(launch, loader);
  if (const auto memory = root.find("memory"))
    for (const Node &node : memory->items())
      reader.addSharedMemory(node);
  if (const auto arguments = root.find("args")) {
    if (arguments->length() > mostArguments)
      arguments->reject("{} arguments are past the limit of {}", arguments->length(),
                        mostArguments);
    for (const Node &node : arguments->items())
      reader.addArgument(node);
  }
  launch.number = countOr(root, "launch", 0);
  launch.hostStack = textsOr(root, "host_stack");
  return launch;
}

Launch parse(std::string_view text, const std::string &folder, Loader::Depth depth,
             uint64_t *inFiles = nullptr) {
  const Node root =
      Node::parse(text, std::filesystem::weakly_canonical(std::filesystem::absolute(folder)));
  Loader first(Loader::Depth::Outline);
  const Launch outline = readLaunch(root, first);
  if (inFiles)
    *inFiles = first.bytesInFiles();
  Loader second(depth);
  return depth == Loader::Depth::Outline ? outline : readLaunch(root, second);
}

Launch read(const std::string &path, Loader::Depth depth, uint64_t *inFiles = nullptr) {
  std::error_code ignored;
  std::filesystem::path file = path;
  if (path != "-" && std::filesystem::is_directory(file, ignored))
    file = launchFileIn(path);
  const Bytes text = readFile(file);
  return withContext(path == "-" ? "standard input" : file.string(), [&] {
    return parse(text.text(), file.has_parent_path() ? file.parent_path() : ".", depth, inFiles);
  });
}

} // namespace

Launch parseLaunchFile(std::string_view text, const std::string &folder) {
  return parse(text, folder, Loader::Depth::Whole);
}

Launch readLaunchFile(const std::string &path) { return read(path, Loader::Depth::Whole); }
Launch readLaunchOutline(const std::string &path) { return read(path, Loader::Depth::Outline); }

uint64_t bytesInFiles(const std::string &path) {
  uint64_t bytes = 0;
  if (std::error_code error; path != "-" && !std::filesystem::is_other(path, error))
    read(path, Loader::Depth::Outline, &bytes);
  return bytes;
}

bool hasOutputs(const Launch &launch) {
  return std::ranges::any_of(launch.memory,
                             [](const Memory &memory) { return memory.output.has_value(); });
}

} // namespace kloupe::launch
