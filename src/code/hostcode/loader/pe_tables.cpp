// The tables that Windows reads after mapping an image: imports, exports, TLS and load config.
#include "hostcode/loader/rules.h"

#include <llvm/BinaryFormat/COFF.h>

#include <algorithm>
#include <set>

namespace kloupe::hostcode {
namespace {

namespace coff = llvm::COFF;
using formats::host::PeHeaders;
using formats::host::PeSection;

class TableRules {
public:
  TableRules(const Bytes &bytes, const PeHeaders &headers, Verdict &result)
      : file(bytes), pe(headers), verdict(result), pointer(headers.wide() ? 8 : 4) {}

  void check() {
    if (isPresent(coff::IMPORT_TABLE, "the import directory", "pe-imports"))
      checkImports();
    if (isPresent(coff::EXPORT_TABLE, "the export directory", "pe-exports"))
      checkExports();
    if (isPresent(coff::TLS_TABLE, "the TLS directory", "pe-tls"))
      checkTls();
    if (isPresent(coff::LOAD_CONFIG_TABLE, "the load-config directory", "pe-load-config"))
      checkLoadConfig();
    isPresent(coff::BASE_RELOCATION_TABLE, "the relocation directory", "pe-relocations");
    if (pe.subsystem == coff::IMAGE_SUBSYSTEM_NATIVE)
      checkChecksum();
  }

private:
  /// The file's bytes from an RVA to the end of its section; none where memory is zero-filled.
  std::optional<Bytes> mapped(uint64_t rva) const {
    if (rva < std::min<uint64_t>(pe.headersSize, file.size()))
      return file.from(rva, "the headers");
    const PeSection *section = pe.sectionAt(rva);
    if (!section)
      return std::nullopt;
    uint64_t offset = rva - section->address;
    return offset < section->rawSize
               ? file.slice(section->rawOffset + offset, section->rawSize - offset, section->name)
               : Bytes();
  }

  std::optional<Field> fieldAt(uint64_t rva, unsigned size, std::string_view name) const {
    std::optional<Bytes> bytes = mapped(rva);
    if (!bytes)
      return std::nullopt;
    Field field{name, bytes->origin() - file.origin()};
    if (!bytes->empty())
      std::memcpy(&field.value, bytes->data(), std::min<uint64_t>(size, bytes->size()));
    return field;
  }

  /// Empty unless there is printable text.
  std::string_view nameAt(uint64_t rva) const {
    std::string_view text = mapped(rva).value_or(Bytes()).text().substr(0, 4096);
    text = text.substr(0, text.find('\0'));
    return std::ranges::any_of(text, [](unsigned char c) { return c < ' '; }) ? "" : text;
  }

  bool isPresent(unsigned directory, std::string_view owner, std::string_view kind) {
    const Field &address = pe.directories[directory].address;
    if (address && !mapped(address))
      verdict.reject(kind, address, "that is in no section",
                     "give the table's RVA, not a file offset or a full address", owner);
    return address && mapped(address);
  }

  void checkImports() {
    const Field &start = pe.directories[coff::IMPORT_TABLE].address;
    constexpr std::string_view terminate = "end the import list with a descriptor of 20 zero bytes";
    for (uint64_t at = start, number = 1;; at += 20, ++number) {
      std::optional<Field> names = fieldAt(at, 4, "OriginalFirstThunk");
      std::optional<Field> name = fieldAt(at + 12, 4, "Name");
      std::optional<Field> slots = fieldAt(at + 16, 4, "FirstThunk");
      if (!names || !name || !slots)
        return verdict.reject("pe-imports", start, "the list runs out of its section", terminate,
                              "the import directory");
      if (*name == 0 || *slots == 0)
        return;
      std::string_view library = nameAt(*name);
      if (library.empty())
        return verdict.reject("pe-imports", *name, "no DLL's name is at that RVA",
                              fmt::format("correct it, or {}", terminate),
                              fmt::format("import descriptor {}", number));
      if (!mapped(*slots))
        return verdict.reject("pe-imports", *slots, "that is in no section",
                              fmt::format("correct it, or {}", terminate),
                              fmt::format("the imports from {}", library));
      checkThunks(*names ? *names : *slots, fmt::format("the imports from {}", library));
    }
  }

  void checkThunks(const Field &list, const std::string &owner) {
    constexpr std::string_view terminate = "end the list with a zero thunk";
    for (uint64_t at = list; seenThunks.insert(at).second; at += pointer) {
      std::optional<Field> thunk = fieldAt(at, pointer, "a thunk");
      if (!thunk)
        return verdict.reject("pe-imports", list, "the list of thunks is not inside a section",
                              fmt::format("correct it, or {}", terminate), owner);
      bool byOrdinal = *thunk >> (8 * pointer - 1);
      if (*thunk == 0)
        return;
      if (!byOrdinal && *thunk >> 32)
        return verdict.reject("pe-imports", *thunk, "an RVA has only 32 bits",
                              fmt::format("in PE32+ make each thunk 8 bytes, and {}", terminate),
                              owner);
      if (!byOrdinal && nameAt(*thunk + 2).empty())
        return verdict.reject("pe-imports", *thunk, "no 2-byte hint and name are at that RVA",
                              fmt::format("correct it, or {}", terminate), owner);
      // No DLL exports enough names for a hint that reads as two letters.
      if (std::string_view all = byOrdinal ? "" : nameAt(*thunk);
          all.size() > 2 && std::isalpha(static_cast<unsigned char>(all[0])) &&
          std::islower(static_cast<unsigned char>(all[1])))
        return verdict.reject(
            "pe-imports", *thunk,
            fmt::format("the name {} has no hint before it, so the loader looks for {}", all,
                        all.substr(2)),
            "put two zero bytes before the name", owner);
    }
  }

  void checkExports() {
    uint64_t table = pe.directories[coff::EXPORT_TABLE].address;
    std::optional<Field> count = fieldAt(table + 24, 4, "NumberOfNames");
    std::optional<Field> names = fieldAt(table + 32, 4, "AddressOfNames");
    std::string_view previous;
    for (uint64_t i = 0; count && names && i < *count; ++i) {
      std::optional<Field> entry = fieldAt(*names + 4 * i, 4, "an export's name pointer");
      std::string_view name = entry && *entry ? nameAt(*entry) : "";
      if (name.empty())
        return verdict.reject("pe-exports", *count, fmt::format("name {} cannot be read", i + 1),
                              "correct it or AddressOfNames");
      if (name < previous)
        return verdict.reject(
            "pe-exports", *entry,
            fmt::format("{} comes after {}, and the loader searches a sorted list", name, previous),
            "sort the export names by their bytes");
      previous = name;
    }
  }

  void checkAddress(const std::optional<Field> &field, std::string_view kind,
                    std::string_view owner) {
    if (!field || *field == 0 || *field - pe.imageBase <= pe.imageSize)
      return;
    verdict.reject(kind, *field, "it must be a full address inside the image, not an RVA",
                   *field < pe.imageSize ? fmt::format("set it to {:#x}", pe.imageBase + *field)
                                         : "correct it",
                   owner);
  }

  void checkTls() {
    uint64_t at = pe.directories[coff::TLS_TABLE].address;
    for (std::string_view name :
         {"StartAddressOfRawData", "EndAddressOfRawData", "AddressOfIndex", "AddressOfCallBacks"})
      checkAddress(fieldAt(std::exchange(at, at + pointer), pointer, name), "pe-tls",
                   "the TLS directory");
  }

  void checkLoadConfig() {
    constexpr std::string_view owner = "the load-config directory";
    constexpr uint32_t cookieUnused = 0x800;
    uint64_t table = pe.directories[coff::LOAD_CONFIG_TABLE].address;
    uint64_t size = *fieldAt(table, 4, "Size");
    auto member = [&](uint64_t offset, unsigned width, std::string_view name) {
      return offset + width <= size ? fieldAt(table + offset, width, name) : std::nullopt;
    };
    std::optional<Field> cookie = member(pe.wide() ? 88 : 60, pointer, "SecurityCookie");
    std::optional<Field> flags = member(pe.wide() ? 144 : 88, 4, "GuardFlags");
    checkAddress(cookie, "pe-load-config", owner);
    bool isRecent = pe.subsystemMajor > 6 || (pe.subsystemMajor == 6 && pe.subsystemMinor >= 3);
    if (isRecent && !pe.isLibrary() && !(cookie && *cookie) && !(flags && (*flags & cookieUnused)))
      verdict.reject("pe-load-config", cookie.value_or(Field{"SecurityCookie"}),
                     "from subsystem version 6.3 on it is needed",
                     "use version 6.0, add a cookie, or set 0x800 in GuardFlags", owner);
  }

  /// The sum of all 16-bit words but its own, with carries folded in, plus the file's size.
  void checkChecksum() const {
    uint64_t at = pe.headersSize.offset + 4;
    Field stored{"CheckSum", at, file.u32(at, "CheckSum")};
    uint64_t sum = 0;
    for (uint64_t i = 0; i < file.size(); ++i)
      sum += i - at < 4 ? 0 : uint64_t{file.data()[i]} << (i % 2 * 8);
    while (sum >> 16)
      sum = (sum & 0xffff) + (sum >> 16);
    if (stored != sum + file.size())
      verdict.warn(stored, "a driver needs the right one",
                   fmt::format("set it to {:#x}", sum + file.size()));
  }

  const Bytes &file;
  const PeHeaders &pe;
  Verdict &verdict;
  unsigned pointer;
  std::set<uint64_t> seenThunks;
};

} // namespace

void checkPeTables(const Bytes &file, const PeHeaders &headers, Verdict &verdict) {
  TableRules(file, headers, verdict).check();
}

} // namespace kloupe::hostcode
