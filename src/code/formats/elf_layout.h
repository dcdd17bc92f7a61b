// Where the fields of ELF's records are, in both classes. Shared by the reader and the writers.
#pragma once

#include <cstdint>

namespace kloupe::formats::elf {

struct Field {
  uint8_t at32, size32, at64, size64;

  constexpr unsigned at(bool is64) const { return is64 ? at64 : at32; }
  constexpr unsigned size(bool is64) const { return is64 ? size64 : size32; }
};

struct RecordSize {
  uint8_t size32, size64;

  constexpr unsigned operator()(bool is64) const { return is64 ? size64 : size32; }
};

constexpr RecordSize wordSize{4, 8};

namespace headerField {
constexpr RecordSize recordSize{52, 64};
constexpr Field osAbi{7, 1, 7, 1}, abiVersion{8, 1, 8, 1}, type{16, 2, 16, 2},
    machine{18, 2, 18, 2}, version{20, 4, 20, 4}, entry{24, 4, 24, 8}, segmentTable{28, 4, 32, 8},
    sectionTable{32, 4, 40, 8}, flags{36, 4, 48, 4}, headerSize{40, 2, 52, 2},
    segmentEntrySize{42, 2, 54, 2}, segmentCount{44, 2, 56, 2}, sectionEntrySize{46, 2, 58, 2},
    sectionCount{48, 2, 60, 2}, nameSection{50, 2, 62, 2};
} // namespace headerField

namespace sectionField {
constexpr RecordSize recordSize{40, 64};
constexpr Field name{0, 4, 0, 4}, type{4, 4, 4, 4}, flags{8, 4, 8, 8}, address{12, 4, 16, 8},
    offset{16, 4, 24, 8}, size{20, 4, 32, 8}, link{24, 4, 40, 4}, info{28, 4, 44, 4},
    alignment{32, 4, 48, 8}, entrySize{36, 4, 56, 8};
} // namespace sectionField

namespace segmentField {
constexpr RecordSize recordSize{32, 56};
constexpr Field type{0, 4, 0, 4}, flags{24, 4, 4, 4}, offset{4, 4, 8, 8}, address{8, 4, 16, 8},
    physicalAddress{12, 4, 24, 8}, fileSize{16, 4, 32, 8}, memorySize{20, 4, 40, 8},
    alignment{28, 4, 48, 8};
} // namespace segmentField

namespace symbolField {
constexpr RecordSize recordSize{16, 24};
constexpr Field name{0, 4, 0, 4}, value{4, 4, 8, 8}, size{8, 4, 16, 8}, info{12, 1, 4, 1},
    other{13, 1, 5, 1}, section{14, 2, 6, 2};
} // namespace symbolField

namespace relocationField {
constexpr RecordSize recordSize{8, 16}, recordSizeWithAddend{12, 24};
constexpr Field offset{0, 4, 0, 8}, type{4, 1, 8, 4}, symbol{5, 3, 12, 4}, addend{8, 4, 16, 8};
} // namespace relocationField

namespace dynamicField {
constexpr RecordSize recordSize{8, 16};
constexpr Field tag{0, 4, 0, 8}, value{4, 4, 8, 8};
} // namespace dynamicField

} // namespace kloupe::formats::elf
