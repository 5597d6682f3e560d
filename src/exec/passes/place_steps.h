// Which steps of a plan for a GPU the host runs instead.

#ifndef UNIFIED_API_SRC_EXEC_PASSES_PLACE_STEPS_H_
#define UNIFIED_API_SRC_EXEC_PASSES_PLACE_STEPS_H_

#include "core/program/program.h"
#include "exec/device.h"
#include "unified_api/array.h"
#include "unified_api/dtype.h"

namespace unified {

// Sets Step::on_host for what `device` has no kernel for, and for arithmetic on
// shapes and counters, whose results the host is about to read. Only steps that
// are exact may be placed by where their inputs are, or the bits would depend
// on what else the program holds.
void PlaceSteps(Program& program, const Device& device);

// Whether the elements are nothing but their bytes, so that a GPU can hold
// them.
bool IsPlainData(DType dtype);

// Whether a GPU's ops leave such a value in host memory.
bool StaysOnHost(const Array& array);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PASSES_PLACE_STEPS_H_
