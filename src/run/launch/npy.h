// NumPy's .npy format: a magic string, a Python dictionary that describes the array, and the data.
#pragma once

#include "launch/scalar.h"
#include "support/bytes.h"

namespace kloupe::launch {

bool isNpy(const Bytes &file);

/// The array's data. It must be of the `expected` type, little-endian and in C order.
/// For three-lane vectors, rows of three numbers get the padding that such a vector has.
Bytes npyData(const Bytes &file, Scalar expected, unsigned lanes = 1);

/// NumPy's name for the type, without the byte order: "f4".
std::string npyTypeCode(Scalar scalar);

} // namespace kloupe::launch
