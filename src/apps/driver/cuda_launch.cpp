#include "driver/cuda_launch.h"

#include "driver/build.h"
#include "launch/content_store.h"
#include "launch/placed_variables.h"
#include "launch/tensor_map.h"
#include "support/error.h"

#include <algorithm>
#include <cstring>

namespace kloupe::driver {
namespace {

/// CUlaunchAttribute and CUlaunchConfig.
struct Attribute {
  int id = 0;
  alignas(8) std::array<uint32_t, 16> value{};
};
struct Configuration {
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  uint32_t sharedBytes = 0;
  void *stream = nullptr;
  const Attribute *attributes = nullptr;
  uint32_t attributeCount = 0;
};

bool isFatbin(std::string_view binary) { return binary.starts_with("\x50\xED\x55\xBA"); }

bool isCubin(std::string_view binary) {
  constexpr size_t machineField = 18;
  return binary.starts_with("\177ELF") && binary.size() > machineField &&
         binary[machineField] == '\xbe';
}

bool isPtx(std::string_view binary) {
  return binary.find('\0') >= binary.size() - 1 &&
         binary.find(".target") != std::string_view::npos &&
         binary.find(".entry") != std::string_view::npos;
}

bool isDescriptor(const launch::Memory &memory) {
  using launch::TextureDescriptor;
  uint32_t mark = 0;
  if (memory.bytes.size() == sizeof(TextureDescriptor))
    std::memcpy(&mark, memory.bytes.data(), sizeof mark);
  return mark == TextureDescriptor::textureMark || mark == TextureDescriptor::surfaceMark;
}

/// A kernel that sets even the element type makes its maps itself, as Triton's do.
bool takesTensorMaps(std::string_view binary) {
  return binary.find("cp.async.bulk.tensor") != std::string_view::npos &&
         binary.find("tensormap.replace.tile.elemtype") == std::string_view::npos;
}

bool bringsTensorMaps(const launch::Launch &launch) {
  const auto holdsOne = [](const auto &owner) { return !launch::hostMapsIn(owner.bytes).empty(); };
  return std::ranges::any_of(launch.memory, holdsOne) ||
         std::ranges::any_of(launch.arguments, [&](const launch::Argument &argument) {
           const auto *value = std::get_if<launch::ValueArgument>(&argument);
           return value && holdsOne(*value);
         });
}

void encodeForGpu(const CudaDevice &device, const launch::TensorMap &map, uint8_t *target) {
  using launch::TensorMap;
  const uint32_t rank = map.rankLessOne + 1;
  if (const std::string fault = faultOf(map, rank, map.isIm2col); !fault.empty())
    fail("a tensor map of the launch {}", fault);
  alignas(TensorMap::alignment) std::array<uint8_t, sizeof(TensorMap)> encoded{};
  std::array<uint64_t, TensorMap::maxRank> sizes{};
  std::array<int, TensorMap::maxRank> lower{};
  std::array<int, TensorMap::maxRank> upper{};
  std::ranges::copy(map.sizes, sizes.begin());
  std::ranges::copy(map.lowerCorner, lower.begin());
  std::ranges::copy(map.upperCorner, upper.begin());
  const auto encode = [&](const char *function, auto... box) {
    constexpr int noPromotion = 0;
    device.call(function, encoded.data(), static_cast<int>(map.element), rank, map.address,
                sizes.data(), map.strides.data(), box..., map.elementStrides.data(),
                int{map.interleave}, int{map.swizzle}, noPromotion, int{map.fillsWithNan});
  };
  if (map.isIm2col)
    encode("cuTensorMapEncodeIm2col", lower.data(), upper.data(), map.box[0], map.box[1]);
  else
    encode("cuTensorMapEncodeTiled", map.box.data());
  std::ranges::copy(encoded, target);
}

uint32_t narrowed(uint64_t size) {
  if (size > UINT32_MAX)
    fail("{} is too large for a launch on a GPU", size);
  return size;
}

} // namespace

bool needsCuda(const launch::Program &program) {
  const std::string_view binary = launch::asText(program.binary);
  return program.units.empty() && !program.device &&
         (!program.linked.empty() || isFatbin(binary) || isCubin(binary) || isPtx(binary));
}

CudaLaunch::CudaLaunch(const CudaDevice &target, const launch::Launch &subject)
    : device(target), launch(subject) {
  if (std::ranges::any_of(launch.memory, isDescriptor))
    fail("a launch with texture objects or surface objects cannot be replayed on a GPU");
  if (takesTensorMaps(launch::asText(launch.program->binary)) && !bringsTensorMaps(launch))
    fail("the module copies tensors, and the launch has no tensor map that a GPU could be given");
  if (!launch.local || launch.offset != launch::Size3{})
    fail("a launch on a CUDA device needs \"block\", and can have no \"offset\"");
  load();
  const auto variables = launch::placedVariables(*launch.program);
  for (const launch::Memory &memory : launch.memory) {
    uint64_t &address = addresses.emplace_back();
    size_t size = std::max<size_t>(memory.bytes.size(), 1);
    const auto variable = variables.find(memory.svmAddress);
    // The compiler drops variables that nothing uses.
    if (variable == variables.end() || device.attempt("cuModuleGetGlobal_v2", &address, &size,
                                                      module, variable->second.c_str()) != 0)
      device.call("cuMemAlloc_v2", &address, size);
    if (size < memory.bytes.size())
      fail("the variable {} has {} bytes, not {}", variable->second, size, memory.bytes.size());
    if (memory.svmAddress != 0) {
      toDevice[memory.svmAddress] = {memory.bytes.size(), address};
      fromDevice[address] = {memory.bytes.size(), memory.svmAddress};
    }
  }
  for (void *&event : events)
    device.call("cuEventCreate", &event, 0U);
}

void CudaLaunch::load() {
  constexpr int ptxInput = 1;
  constexpr int mostDynamicShared = 8;
  std::string log(size_t{64} << 10, '\0');
  std::array<int, 2> options{5, 6}; // The log of errors, and its size.
  std::array<void *, 2> values{log.data(), std::bit_cast<void *>(log.size() - 1)};
  const auto build = [&](int code) {
    if (code != 0)
      throw BuildFailure(fmt::format("the driver cannot load the module ({}):\n{}",
                                     device.errorName(code), log.c_str()));
  };
  const std::string first(launch::asText(launch.program->binary));
  if (launch.program->linked.empty()) {
    build(device.attempt("cuModuleLoadDataEx", &module, first.c_str(), 2U, options.data(),
                         values.data()));
  } else {
    void *link = nullptr;
    device.call("cuLinkCreate_v2", 2U, options.data(), values.data(), &link);
    const auto add = [&](const std::string &name, const std::string &text) {
      build(device.attempt("cuLinkAddData_v2", link, ptxInput, text.c_str(), text.size() + 1,
                           name.c_str(), 0U, nullptr, nullptr));
    };
    add(launch.program->binaryName, first);
    for (const launch::SourceFile &file : launch.program->linked)
      add(file.name, file.text);
    void *image = nullptr;
    size_t size = 0;
    build(device.attempt("cuLinkComplete", link, &image, &size));
    build(device.attempt("cuModuleLoadData", &module, image));
  }
  if (device.attempt("cuModuleGetFunction", &kernel, module, launch.kernel.c_str()) != 0)
    fail("the module has no kernel '{}'; a GPU needs its mangled name", launch.kernel);
  device.call("cuFuncSetAttribute", kernel, mostDynamicShared, narrowed(launch.sharedBytes));
}

void CudaLaunch::relocate(std::vector<uint8_t> &bytes, const Moves &moves) {
  for (size_t at = 0; !moves.empty() && at + sizeof(uint64_t) <= bytes.size();
       at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    const auto above = moves.upper_bound(word);
    if (above == moves.begin())
      continue;
    if (const auto &[from, move] = *std::prev(above); word - from <= move.size) {
      word += move.to - from;
      std::memcpy(&bytes[at], &word, sizeof word);
    }
  }
}

void CudaLaunch::adapt(std::vector<uint8_t> &bytes) const {
  relocate(bytes, toDevice);
  for (const auto &[offset, map] : launch::hostMapsIn(bytes))
    encodeForGpu(device, map, &bytes[offset]);
}

std::vector<uint8_t> CudaLaunch::bytesOf(const launch::Argument &argument) const {
  std::vector<uint8_t> bytes(sizeof(uint64_t));
  if (const auto *buffer = std::get_if<launch::BufferArgument>(&argument)) {
    const uint64_t address = addresses[buffer->memory] + buffer->offset + buffer->pointerOffset;
    std::memcpy(bytes.data(), &address, sizeof address);
  } else if (const auto *value = std::get_if<launch::ValueArgument>(&argument)) {
    bytes = value->bytes;
    adapt(bytes);
  } else if (!std::holds_alternative<launch::NullArgument>(argument)) {
    fail("a CUDA kernel takes no images, samplers or local arguments");
  }
  return bytes;
}

void CudaLaunch::enqueue() {
  constexpr int cooperative = 2;
  constexpr int cluster = 4;
  std::vector<std::vector<uint8_t>> values;
  std::vector<void *> pointers;
  values.reserve(launch.arguments.size());
  pointers.reserve(launch.arguments.size());
  for (const launch::Argument &argument : launch.arguments)
    pointers.push_back(values.emplace_back(bytesOf(argument)).data());
  // The driver would read whatever lies beyond an argument that is missing or too small.
  for (size_t index = 0, offset = 0, size = 0; index <= values.size(); ++index) {
    const bool exists = device.attempt("cuFuncGetParamInfo", kernel, index, &offset, &size) == 0;
    if (exists != (index < values.size()) || (exists && size > values[index].size()))
      fail("argument {} does not fit the kernel's parameters", index);
  }

  Configuration configuration{.sharedBytes = narrowed(launch.sharedBytes)};
  Attribute clusterSides{cluster};
  for (size_t axis = 0; axis < launch.global.size(); ++axis) {
    configuration.block[axis] = narrowed((*launch.local)[axis]);
    configuration.grid[axis] = narrowed(launch.global[axis] / (*launch.local)[axis]);
    clusterSides.value[axis] = narrowed(launch.cluster[axis]);
    if (launch.global[axis] % (*launch.local)[axis] != 0)
      fail("on a CUDA device, the local size must divide the global size");
  }
  std::vector<Attribute> attributes;
  if (launch.cooperative)
    attributes.push_back({cooperative, {1}});
  if (launch.cluster != launch::Size3{1, 1, 1})
    attributes.push_back(clusterSides);
  configuration.attributes = attributes.data();
  configuration.attributeCount = attributes.size();
  device.call("cuEventRecord", events[0], nullptr);
  device.call("cuLaunchKernelEx", &configuration, kernel, pointers.data(), nullptr);
  device.call("cuEventRecord", events[1], nullptr);
}

double CudaLaunch::run() {
  device.makeCurrent();
  for (size_t index = 0; index < addresses.size(); ++index) {
    std::vector<uint8_t> bytes = launch.memory[index].bytes;
    adapt(bytes);
    device.call("cuMemcpyHtoD_v2", addresses[index], bytes.data(), bytes.size());
  }
  enqueue();
  device.call("cuCtxSynchronize");
  float milliseconds = 0;
  device.call("cuEventElapsedTime", &milliseconds, events[0], events[1]);
  return milliseconds / 1e3;
}

launch::Launch CudaLaunch::result() const {
  launch::Launch now = launch;
  for (size_t index = 0; index < addresses.size(); ++index) {
    std::vector<uint8_t> &bytes = now.memory[index].bytes;
    device.call("cuMemcpyDtoH_v2", bytes.data(), addresses[index], bytes.size());
    relocate(bytes, fromDevice);
    for (const auto &[offset, map] : launch::hostMapsIn(launch.memory[index].bytes))
      std::memcpy(&bytes[offset], &map, sizeof map);
  }
  return now;
}

} // namespace kloupe::driver
