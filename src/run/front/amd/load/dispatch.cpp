#include "front/amd/load/dispatch.h"

#include "device/group.h"
#include "formats/reading.h"
#include "front/amd/execute/machine.h"
#include "support/text.h"

namespace kloupe::amd {
namespace {

using formats::roundUp;
using formats::amd::StartRegisters;
using formats::amd::StartValue;

enum BlockNumber : uint8_t {
  Arguments,
  Packet,
  Queue,
  Sizes,
  ConstantBuffers,
  Uavs,
  Internals,
  Services,
  BlockCount
};

using Descriptor = std::array<uint32_t, 4>;

void put(std::vector<uint8_t> &bytes, uint64_t at, uint64_t value, uint64_t size) {
  std::memcpy(bytes.data() + at, &value, std::min<uint64_t>(size, sizeof value));
}

void putValue(std::span<uint8_t> to, std::span<const uint8_t> value,
              const ArgumentLayout::Place &place) {
  if (place.isSigned && !value.empty() && value.back() >= 0x80)
    std::ranges::fill(to, 0xff);
  for (size_t index = 0; index < value.size(); ++index)
    if (const size_t at = place.piece == 0 ? index : index / place.piece * 16 + index % place.piece;
        at < to.size())
      to[at] = value[index];
}

/// In the layout of gfx6 to gfx9: four channels of 32-bit floats, and no limit. Bounds are checked
/// by address.
Descriptor descriptorOf(uint64_t base, uint32_t stride = 0) {
  constexpr uint32_t channels = 0xfac, floats = 7 << 12, fourDwords = 14 << 15;
  return {static_cast<uint32_t>(base), static_cast<uint32_t>(base >> 32) | stride << 16, UINT32_MAX,
          channels | floats | fourDwords};
}

Descriptor scratchDescriptor(const LoadedKernel &kernel) {
  constexpr uint32_t swizzles = 1U << 31, dwordElements = 1 << 19, addsLane = 1 << 23;
  Descriptor descriptor = descriptorOf(kernel.image.map.scratch);
  descriptor[1] |= swizzles;
  descriptor[3] = 0xfac | dwordElements | (kernel.target.lanes == 64 ? 3 : 2) << 21 | addsLane;
  return descriptor;
}

class Builder {
public:
  Builder(Dispatch &made, const LoadedKernel &loaded, const engine::Binding &bound)
      : dispatch(made), kernel(loaded), binding(bound), geometry(bound.geometry) {}

  void build() {
    static constexpr const char *names[] = {"the arguments",
                                            "the dispatch packet",
                                            "the queue",
                                            "constant buffer 0",
                                            "the table of constant buffers",
                                            "the table of UAVs",
                                            "the internal table",
                                            "printf, malloc and enqueue in machine code"};
    for (unsigned number = 0; number < BlockCount; ++number)
      dispatch.blocks.push_back(
          {kernel.image.map.blocks + number * AddressMap::blockSpan, names[number]});
    checkGroupSize();
    layOutLocals();
    writeArguments();
    writePacket();
    writeCatalystTables();
    for (const StartRegisters &registers : kernel.start.sgprs)
      if (const std::optional<Descriptor> words = wordsOf(registers))
        for (uint32_t word = 0; word < std::min(registers.count, 4U); ++word)
          dispatch.sgprs.emplace_back(registers.first + word, (*words)[word]);
  }

private:
  std::vector<uint8_t> &bytesOf(BlockNumber number, uint64_t size) {
    dispatch.blocks[number].bytes.resize(size);
    return dispatch.blocks[number].bytes;
  }
  uint64_t addressOf(BlockNumber number) const { return dispatch.blocks[number].address; }

  void checkGroupSize() const {
    const uint32_t most = std::min(kernel.function.resources.maxGroupSize.value_or(1024), 1024U);
    if (geometry.groupSize > most)
      fail("{} is built for work-groups of at most {} work-items, and the launch has {}",
           kernel.function.name, most, geometry.groupSize);
  }

  /// Arguments lie as far apart as LDS allows, so that one that is overrun is not taken for the
  /// next.
  void layOutLocals() {
    const engine::KernelInfo &info = binding.kernel.info;
    std::vector<LocalRange> arguments;
    auto rangeOf = [&](uint32_t id, int64_t offset) {
      return LocalRange{offset, static_cast<int64_t>(binding.objects[id].detail->size), id};
    };
    const LocalRange fixed = rangeOf(info.objects.size() - 2, 0),
                     dynamic = rangeOf(info.objects.size() - 1, fixed.size);
    const uint64_t start = fixed.size + dynamic.size;
    localBytes = start;
    uint64_t padded = roundUp(start, 128);
    for (uint32_t id = info.firstArgument; id < fixed.object; ++id)
      if (info.objects[id].space == engine::Space::Local) {
        arguments.push_back(rangeOf(id, 0));
        localBytes += arguments.back().size;
        padded += roundUp(arguments.back().size, 128);
      }
    if (localBytes > kernel.localRoom)
      fail("the launch needs {} bytes of LDS, and {} has {}", localBytes, kernel.target.arch,
           kernel.localRoom);
    const uint64_t gap = padded >= kernel.localRoom
                             ? 0
                             : (kernel.localRoom - padded) / (arguments.size() + 1) / 128 * 128;
    if (fixed.size != 0 || (dynamic.size == 0 && arguments.empty()))
      dispatch.locals.push_back(fixed);
    if (dynamic.size != 0)
      dispatch.locals.push_back(dynamic);
    uint64_t end = start;
    for (LocalRange &range : arguments) {
      range.offset = static_cast<int64_t>(roundUp(end, padded > kernel.localRoom ? 16 : 128) +
                                          (end == 0 ? 0 : gap));
      end = range.offset + range.size;
      dispatch.locals.push_back(range);
    }
  }

  uint64_t hiddenValue(std::string_view name) const {
    const size_t axis = name.empty() ? 0 : std::clamp(name.back(), 'x', 'z') - 'x';
    const std::pair<std::string_view, uint64_t> values[] = {
        {"globaloffset*", geometry.offset[axis]},
        {"globalsize*", geometry.global[axis]},
        {"groupsize*", geometry.local[axis]},
        {"groupcount*", geometry.counts[axis]},
        {"blockcount*", geometry.global[axis] / geometry.local[axis]},
        {"remainder*", geometry.global[axis] % geometry.local[axis]},
        {"griddims", geometry.dimensions},
        {"dynamicldssize", binding.launch.sharedBytes},
        {"privatebase", privateAperture >> 32},
        {"sharedbase", sharedAperture >> 32},
        {"queueptr", addressOf(Queue)},
        {"printfbuffer hostcallbuffer heapv1 defaultqueue completionaction", addressOf(Services)}};
    for (auto [names, value] : values)
      if (isOneOf(name, names))
        return value;
    return 0;
  }

  void writeArguments() {
    std::vector<uint8_t> &bytes = bytesOf(Arguments, kernel.arguments.size);
    size_t index = 0;
    for (const ArgumentLayout::Place &place : kernel.arguments.places) {
      if (!place.hidden.empty()) {
        put(bytes, place.offset, hiddenValue(place.hidden), place.size);
        continue;
      }
      const uint32_t id = binding.kernel.info.firstArgument + index;
      const engine::abi::Object &object = binding.objects.at(id);
      const launch::Argument &argument = binding.launch.arguments.at(index++);
      const uint64_t address = object.address + object.argumentOffset;
      if (const auto *value = std::get_if<launch::ValueArgument>(&argument)) {
        putValue(std::span(bytes).subspan(place.offset, place.size), value->bytes, place);
      } else if (object.space == engine::Space::Local) {
        put(bytes, place.offset,
            std::ranges::find(dispatch.locals, id, &LocalRange::object)->offset, place.size);
      } else if (place.constantBuffer) {
        dispatch.constantArguments.push_back(
            {*place.constantBuffer, address, object.address + object.size});
        put(bytes, place.offset, address != 0, place.size);
      } else {
        put(bytes, place.offset, address, place.size);
      }
    }
  }

  void writePacket() {
    constexpr uint64_t kernelDispatch = 2;
    std::vector<uint8_t> &packet = bytesOf(Packet, 64);
    put(packet, 0, kernelDispatch, 2);
    put(packet, 2, geometry.dimensions, 2);
    for (size_t axis = 0; axis < 3; ++axis) {
      put(packet, 4 + 2 * axis, geometry.local[axis], 2);
      put(packet, 12 + 4 * axis, geometry.global[axis], 4);
    }
    put(packet, 24, kernel.scratchBytes, 4);
    put(packet, 28, localBytes, 4);
    put(packet, 40, addressOf(Arguments), 8);
    put(bytesOf(Queue, 256), 64, sharedAperture >> 32 | privateAperture, 8);
  }

  Descriptor constantBuffer(uint32_t slot) const {
    uint64_t base = slot < kernel.image.constantData.size() ? kernel.image.constantData[slot] : 0;
    if (slot < 2)
      base = addressOf(slot == 0 ? Sizes : Arguments);
    for (const ConstantArgument &argument : dispatch.constantArguments)
      if (argument.slot == slot)
        base = argument.address;
    return descriptorOf(base, 16);
  }

  /// Every UAV starts at address 0, since arguments may share one.
  void writeCatalystTables() {
    if (!isOneOf(kernel.module.format, "catalyst-1.2 cal"))
      return;
    constexpr uint32_t printfBytes = 1024; // For each work-item.
    std::array<uint32_t, 64> words{};
    const bool is64 =
        kernel.module.format != "cal" && kernel.module.bytes.u8(4, "an ELF header") == 2;
    words[3] = geometry.dimensions;
    words[27] = 1;
    for (size_t axis = 0; axis < 3; ++axis) {
      words[axis] = geometry.global[axis];
      words[4 + axis] = geometry.local[axis];
      words[8 + axis] = geometry.counts[axis];
      words[24 + axis] = words[36 + is64 + axis] = geometry.offset[axis];
      words[27] *= geometry.offset[axis];
    }
    std::ranges::copy(std::bit_cast<std::array<uint32_t, 4>>(std::array{0.0F, 0.5F, 1.0F, 2.0F}),
                      words.begin() + 20);
    words[32] = kernel.image.constantData[0];
    // Code that finds no room for its text skips printf in silence.
    words[33 + is64] = addressOf(Services);
    words[is64 ? 36 : 34] = printfBytes;
    std::memcpy(bytesOf(Sizes, sizeof words).data(), words.data(), sizeof words);
    auto fill = [&](BlockNumber number, uint32_t count, size_t entryBytes, auto descriptorFor) {
      uint8_t *table = bytesOf(number, count * entryBytes).data();
      for (uint32_t slot = 0; slot < count; ++slot)
        std::memcpy(table + slot * entryBytes, descriptorFor(slot).data(), sizeof(Descriptor));
    };
    fill(ConstantBuffers, 32, 16, [&](uint32_t slot) { return constantBuffer(slot); });
    fill(Uavs, 1024, 32, [](uint32_t) { return descriptorOf(0); });
    fill(Internals, 16, 16, [&](uint32_t) { return scratchDescriptor(kernel); });
  }

  std::optional<Descriptor> wordsOf(const StartRegisters &registers) const {
    auto number = [](uint64_t value) {
      return Descriptor{static_cast<uint32_t>(value), static_cast<uint32_t>(value >> 32)};
    };
    const std::vector<uint8_t> &arguments = dispatch.blocks[Arguments].bytes;
    switch (registers.value) {
    case StartValue::ScratchDescriptor:
      return scratchDescriptor(kernel);
    case StartValue::DispatchPacket:
      return number(addressOf(Packet));
    case StartValue::Queue:
      return number(addressOf(Queue));
    case StartValue::Arguments:
      return number(addressOf(Arguments));
    case StartValue::ScratchSize:
      return number(kernel.scratchBytes);
    case StartValue::GroupCount:
      return number(geometry.counts[registers.slot]);
    case StartValue::PreloadedArgument:
      if (const Bytes all(arguments, nullptr); all.holds(uint64_t{4} * registers.slot, 4))
        return number(all.u32(uint64_t{4} * registers.slot, "an argument"));
      return std::nullopt;
    case StartValue::ConstantBuffer:
      return constantBuffer(registers.slot);
    case StartValue::Uav:
      return descriptorOf(0);
    case StartValue::ConstantBufferTable:
      return number(addressOf(ConstantBuffers));
    case StartValue::UavTable:
      return number(addressOf(Uavs));
    case StartValue::InternalTable:
      return number(addressOf(Internals));
    case StartValue::Other:
      return std::nullopt;
    default: // Each wave has scratch of its own, so its offsets are 0.
      return number(0);
    }
  }

  Dispatch &dispatch;
  const LoadedKernel &kernel;
  const engine::Binding &binding;
  const engine::Geometry &geometry;
  uint64_t localBytes = 0;
};

constexpr auto firstOrigins = [] {
  std::array<Origin, place::scalarCount> origins;
  for (uint32_t place = 0; place < origins.size(); ++place)
    origins[place].detail = place;
  return origins;
}();

void startScalars(Machine &machine) {
  const engine::abi::Context &context = machine.group.context;
  const formats::amd::StartState &start = machine.kernel.start;
  auto set = [&](uint32_t place, uint64_t value) {
    machine.setScalar(Operand::scalar(place), value);
  };
  for (auto [place, value] : machine.dispatch.sgprs)
    set(place, value);
  for (const StartRegisters &registers : start.sgprs)
    if (registers.value == StartValue::GroupId)
      set(registers.first, context.groupId[registers.slot]);
    else if (registers.value == StartValue::GroupInfo)
      set(registers.first, (context.item == 0 ? 1U << 31 : 0) | context.item << 20 |
                               context.item << 6 | context.items);
  if (start.groupIdsInTtmps) {
    set(place::ttmp0 + 7, context.groupId[1] | context.groupId[2] << 16);
    set(place::ttmp0 + 8, context.item << 25);
    set(place::ttmp0 + 9, context.groupId[0]);
  }
  machine.writeScalar(Operand::scalar(place::exec, 2), {lowBits(machine.lastLane + 1)});
}

void startVectors(Machine &machine) {
  const formats::amd::StartState &start = machine.kernel.start;
  const LaneMask unset = machine.tracksUnset ? machine.allLanes : 0;
  for (uint32_t index = 0; index < machine.target.vectorCount; ++index) {
    VectorRegister &each = machine.vectors[index];
    forAllLanes(machine.target.lanes, [&](size_t lane) { each.lanes[lane] = 0; });
    forAllLanes(machine.target.lanes, [&](size_t lane) { each.unset[lane] = UINT32_MAX; });
    each.unsetLanes =
        index < (start.packsLocalIds ? 1 : start.localIds) ? unset & ~machine.exec() : unset;
    each.origin = {.detail = place::scalarCount + index};
  }
  const uint16_t *ids = machine.group.context.localIds +
                        size_t{4} * machine.group.context.item * machine.target.lanes;
  for (unsigned axis = 0; axis < start.localIds; ++axis) {
    Lanes &to = machine.vectors[start.packsLocalIds ? 0 : axis].lanes;
    const unsigned shift = start.packsLocalIds ? 10 * axis : 0;
    for (size_t lane = 0, count = machine.lastLane + 1; lane < count; ++lane)
      to[lane] |= ids[4 * lane + axis] << shift;
  }
}

} // namespace

Dispatch::Dispatch(const LoadedKernel &kernel, const engine::Binding &binding)
    : touches(binding.objects.size()) {
  Builder(*this, kernel, binding).build();
}

const LocalRange &Dispatch::localRangeAt(int64_t offset) const {
  return *std::ranges::min_element(locals, {}, [&](const LocalRange &range) {
    return std::max({range.offset - offset, offset + 1 - range.offset - range.size, int64_t{0}});
  });
}

uint64_t waveBytes(const LoadedKernel &kernel) {
  return roundUp(sizeof(Wave) + kernel.target.vectorCount * sizeof(VectorRegister) +
                     2 * kernel.scratchBytes * kernel.target.lanes,
                 64);
}

void startWave(Machine &machine) {
  Wave &wave = machine.wave;
  std::memset(static_cast<void *>(&wave), 0, offsetof(Wave, inFlight));
  wave.next = machine.kernel.entry;
  wave.mode = machine.kernel.start.mode;
  if (machine.tracksUnset) {
    std::fill_n(wave.scalarUnset.begin(), place::nowhere, UINT32_MAX);
    std::copy_n(firstOrigins.begin(), place::nowhere, wave.scalarOrigins.begin());
    wave.scalarUnset[place::scc] = 1;
    wave.scalarOrigins[place::scc] = firstOrigins[place::scc];
  }
  startScalars(machine);
  startVectors(machine);
}

} // namespace kloupe::amd
