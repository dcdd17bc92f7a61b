// A new Catalyst OpenCL 1.2 file, laid out like those that the driver makes with -fno-bin-source
// -fno-bin-llvmir -fno-bin-amdil.
#include "assemble/container/container.h"
#include "assemble/container/elf_writer.h"
#include "assemble/container/new_kernel.h"
#include "formats/amd/cal.h"
#include "formats/reading.h"

#include <llvm/BinaryFormat/ELF.h>

#include <deque>

namespace kloupe::assemble::container {
namespace {

using namespace llvm::ELF;
using amd::Setting;
namespace cal = amd::cal;

/// UAVs up to this one are the driver's; buffer arguments take those after it.
constexpr uint32_t defaultUav = 11;
constexpr uint32_t ldsLimit = 32768;
constexpr uint32_t uavMaskWords = 32;

/// The driver's usual launch state: the UAV table in s[2:3], the launch sizes' buffer in s[4:7],
/// the arguments' buffer in s[8:11], and then the group's number.
const std::vector<UserData> usualUserData{{23, 0, 2, 2}, {2, 0, 4, 4}, {2, 1, 8, 4}};

std::string words(const std::vector<uint32_t> &values) {
  std::string bytes;
  for (uint32_t value : values)
    append(bytes, 4, value);
  return bytes;
}

std::vector<uint32_t> uavsOf(const NewKernel &kernel) {
  std::vector<uint32_t> uavs;
  for (const NewArgument &argument : kernel.arguments)
    if (argument.space == "global" || argument.space == "constant")
      uavs.push_back(defaultUav + 1 + uavs.size());
  if (uavs.size() >= 32 * uavMaskWords - defaultUav)
    fail("{} has too many buffer arguments", kernel.source.name);
  return uavs;
}

std::vector<uint32_t> uavMask(const NewKernel &kernel) {
  std::vector<uint32_t> mask(uavMaskWords);
  for (uint32_t uav : uavsOf(kernel))
    mask[uav / 32] |= 1U << uav % 32;
  return mask;
}

void setDefaults(NewKernel &kernel) {
  if (!kernel.source.kernel)
    fail("{} is a function, and a Catalyst file holds only kernels", kernel.source.name);
  if (kernel.resources.userData.empty())
    kernel.resources.userData = usualUserData;
  uint32_t userSgprs = 0;
  for (const UserData &element : kernel.resources.userData)
    userSgprs = std::max(userSgprs, element[2] + element[3]);
  if (userSgprs > 16)
    fail("{}: .user_data can fill only the first 16 SGPRs", kernel.source.name);
  constexpr uint32_t groupIdX = 1U << 7;
  uint32_t rsrc2 = (kernel.value(Setting::Scratch) != 0) | userSgprs << 1 | groupIdX;
  if (std::ranges::count(kernel.arguments, "local", &NewArgument::space) != 0)
    rsrc2 |= ldsLimit / amd::findGpu(kernel.source.arch)->ldsGranule() << 15;
  kernel.setDefault(Setting::Rsrc2, rsrc2);
  kernel.setDefault(Setting::FloatMode, 0xc0);
  // The launch state takes registers whether or not the code names them.
  for (auto [name, setting, least] :
       {std::tuple{".sgprs", Setting::Sgprs, userSgprs + 1}, {".vgprs", Setting::Vgprs, 1}})
    if (!findDirective(kernel.source.directives, name))
      kernel.resources.values[setting] = std::max<uint64_t>(kernel.value(setting), least);
}

/// The values that have a Setting are left 0 here.
std::string programInfo(const NewKernel &kernel) {
  std::vector<uint32_t> pairs;
  auto add = [&](uint32_t key, uint32_t value = 0) { pairs.insert(pairs.end(), {key, value}); };
  add(cal::userDataCount, kernel.resources.userData.size());
  uint32_t key = cal::firstUserData;
  for (const UserData &element : kernel.resources.userData)
    for (uint32_t word : element)
      add(key++, word);
  add(cal::vgprs);
  add(cal::sgprs);
  add(0x80001863, 102); // The most SGPRs,
  add(0x80001864, 256); // and VGPRs.
  for (uint32_t each : {cal::floatMode, cal::ieeeMode, cal::scratchWords, cal::rsrc2})
    add(each);
  key = 0x8000001c;
  for (uint32_t size : kernel.groupSize.value_or(std::array<uint32_t, 3>{256, 0, 0}))
    add(key++, size);
  add(0x80001841);
  std::vector<uint32_t> mask = uavMask(kernel);
  add(0x8000001f, mask[0]);
  key = 0x80001843;
  for (uint32_t word : mask)
    add(key++, word);
  add(0x8000000a, 1);
  add(0x80000078, 64); // The wave size.
  add(0x80000081, ldsLimit);
  add(cal::ldsBlocks);
  return words(pairs);
}

std::string calNotes(const NewKernel &kernel) {
  std::vector<uint32_t> uavs = uavsOf(kernel);
  uavs.push_back(defaultUav);
  std::string uavEntries;
  for (uint32_t uav : uavs)
    uavEntries += words({uav, 4, 0, 5});
  std::string zero = words({0});
  std::string constantBuffers = words({0, 0, 1, 0});
  const std::pair<uint32_t, std::string> notes[] = {{2, ""},
                                                    {3, ""},
                                                    {16, uavEntries},
                                                    {4, zero},
                                                    {5, ""},
                                                    {6, ""},
                                                    {7, ""},
                                                    {8, zero},
                                                    {9, ""},
                                                    {10, constantBuffers},
                                                    {11, ""},
                                                    {cal::scratchNote, zero},
                                                    {12, ""},
                                                    {cal::programInfoNote, programInfo(kernel)},
                                                    {14, ""},
                                                    {15, zero},
                                                    {17, words(uavMask(kernel))}};
  std::string bytes;
  for (const auto &[type, contents] : notes)
    bytes += noteRecord(cal::noteOwner, type, contents);
  return bytes;
}

std::string calImage(const NewKernel &kernel, const amd::CatalystDevice &device) {
  constexpr uint64_t directoryAt = 148, sectionTableAt = 208, notesAt = 448, dataBytes = 4736;
  std::string notes = calNotes(kernel);
  uint64_t codeAt = notesAt + notes.size();
  NewElf image{{false, cal::osAbi, 1, ET_EXEC, cal::elfMachine, 1}};
  image.segments.resize(3);
  image.sections = {
      {{.name = ".shstrtab", .type = SHT_STRTAB, .offset = directoryAt + cal::entryBytes}},
      {{.name = ".text", .type = SHT_PROGBITS, .offset = codeAt},
       {kernel.source.code.begin(), kernel.source.code.end()}},
      {{.name = ".data", .type = SHT_PROGBITS, .entrySize = dataBytes}, std::string(dataBytes, 0)},
      {{.name = ".symtab", .type = SHT_SYMTAB, .link = 5, .info = 1, .entrySize = 16},
       std::string(16, 0)},
      {{.name = ".strtab", .type = SHT_STRTAB}, std::string(2, 0)}};
  image.layOut();
  uint64_t end = image.sections.back().header.offset + image.sections.back().contents.size();
  image.segments = {
      {.type = cal::directorySegment, .offset = directoryAt, .fileSize = cal::entryBytes},
      {.type = PT_NOTE, .offset = notesAt, .fileSize = notes.size()},
      {.type = PT_LOAD, .offset = codeAt, .fileSize = end - codeAt, .memorySize = end - codeAt}};
  return image.write(sectionTableAt)
      .replace(directoryAt, cal::entryBytes,
               words({device.calMachine, 4, notesAt, uint32_t(end - notesAt), 0}))
      .replace(notesAt, notes.size(), notes);
}

std::string argumentLines(const NewKernel &kernel) {
  std::string text;
  uint32_t offset = 0;
  uint32_t uav = defaultUav;
  for (const NewArgument &argument : kernel.arguments) {
    if (argument.space.empty()) {
      text += fmt::format(";value:{}:{}:{}:1:{}\n", argument.name, argument.catalystType,
                          argument.elements, offset);
      // Elements narrower than a word each take a whole one.
      offset += formats::roundUp(std::max(argument.valueSize, 4 * argument.elements), 16);
      continue;
    }
    bool local = argument.space == "local";
    bool constant = argument.space == "constant";
    text += fmt::format(";pointer:{}:{}:1:1:{}:{}:{}:{}:{}:0:0\n", argument.name,
                        argument.catalystType, offset,
                        local      ? "hl"
                        : constant ? "c"
                                   : "uav",
                        local ? 1 : ++uav, argument.valueSize, constant ? "RO" : "RW");
    offset += 16;
  }
  return text;
}

std::string metadata(const NewKernel &kernel, const amd::CatalystDevice &device, size_t number,
                     bool is64) {
  std::string deviceName;
  for (unsigned char letter : device.name)
    if (letter != ' ')
      deviceName += char(std::tolower(letter));
  std::string text =
      fmt::format(";ARGSTART:__OpenCL_{}_kernel\n;version:3:1:111\n;device:{}\n;uniqueid:{}\n"
                  ";memory:uavprivate:{}\n;memory:hwlocal:{}\n;memory:hwregion:0\n",
                  kernel.source.name, deviceName, 1024 + number, kernel.value(Setting::Scratch),
                  kernel.value(Setting::Lds));
  if (kernel.groupSize)
    text += fmt::format(";cws:{}:{}:{}\n", (*kernel.groupSize)[0], (*kernel.groupSize)[1],
                        (*kernel.groupSize)[2]);
  text += argumentLines(kernel);
  text += fmt::format(";function:1:{}\n{};uavid:{}\n;printfid:9\n;cbid:10\n;privateid:8\n",
                      1025 + number, is64 ? ";memory:64bitABI\n" : "", defaultUav);
  for (size_t index = 0; index < kernel.arguments.size(); ++index)
    text += fmt::format(";reflection:{}:{}\n", index, kernel.arguments[index].type);
  return text + fmt::format(";ARGEND:__OpenCL_{}_kernel\n", kernel.source.name);
}

const amd::CatalystDevice &chooseDevice(const Program &program, std::string_view name) {
  const Directive *stated = findDirective(program.directives, directive::device);
  if (stated && (name.empty() || name == program.arch))
    name = Operands(*stated, 1, 1, "a name").text(0);
  const amd::CatalystDevice *device = amd::findCatalystDevice(name.empty() ? program.arch : name);
  if (!device)
    fail("Catalyst's OpenCL 1.2 container has no number for {}; use --format hsa",
         name.empty() ? program.arch : name);
  if (device->arch != program.arch)
    fail("{} is {}, but the code is for {}", device->name, device->arch, program.arch);
  return *device;
}

bool uses64BitPointers(const Program &program) {
  const Directive *stated = findDirective(program.directives, directive::addressBits);
  if (!stated)
    return false;
  Operands operands(*stated, 1, 1, "32 or 64");
  if (operands.number(0) != 32 && operands.number(0) != 64)
    operands.reject("expected 32 or 64");
  return operands.number(0) == 64;
}

} // namespace

std::vector<uint8_t> newCatalyst(const Program &program, std::string_view deviceName,
                                 const Diagnostics &diagnostics) {
  constexpr uint32_t stringSection = 2, dataSection = 4, codeSection = 5;
  std::vector<NewKernel> kernels = newKernels(program, false, diagnostics);
  const amd::CatalystDevice &device = chooseDevice(program, deviceName);
  bool is64 = uses64BitPointers(program);

  std::string data, code;
  std::deque<std::string> names;
  std::vector<elf::Symbol> symbols;
  for (NewKernel &kernel : kernels) {
    auto add = [&](std::string_view suffix, uint32_t section, const std::string &bytes) {
      std::string &contents = section == codeSection ? code : data;
      names.push_back(fmt::format("__OpenCL_{}_{}", kernel.source.name, suffix));
      symbols.push_back({names.back(), contents.size(), bytes.size(),
                         uint8_t(section == codeSection ? STT_FUNC : STT_OBJECT), STB_LOCAL, 0,
                         section});
      contents += bytes;
    };
    setDefaults(kernel);
    auto scratch = uint32_t(kernel.value(Setting::Scratch));
    add("metadata", dataSection, metadata(kernel, device, &kernel - kernels.data(), is64));
    add("kernel", codeSection, calImage(kernel, device));
    add("header", dataSection, words({scratch, 0, scratch, 0, is64 ? 8U : 0U, 1, 0, 0}));
  }

  StringTable strings;
  std::string table = symbolTable(symbols, strings, is64);
  NewElf file{{.is64 = is64, .type = ET_EXEC, .machine = device.elfMachine}};
  file.sections = {
      {{.name = ".shstrtab", .type = SHT_STRTAB, .flags = SHF_STRINGS, .alignment = 1}},
      {{.name = ".strtab", .type = SHT_STRTAB, .flags = SHF_STRINGS, .alignment = 1},
       strings.bytes()},
      {{.name = ".symtab",
        .type = SHT_SYMTAB,
        .link = stringSection,
        .alignment = 8,
        .entrySize = elf::symbolField::recordSize(is64)},
       table},
      {{.name = ".rodata", .type = SHT_PROGBITS, .flags = SHF_ALLOC, .alignment = 1}, data},
      {{.name = ".text", .type = SHT_PROGBITS, .flags = SHF_ALLOC | SHF_EXECINSTR, .alignment = 1},
       code}};
  file.layOut();
  return withResources(file.write(), kernels, diagnostics);
}

} // namespace kloupe::assemble::container
