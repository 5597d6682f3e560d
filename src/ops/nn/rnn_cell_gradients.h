// The gradient rules of the LSTM and GRU ops. They need all inputs and outputs.

#ifndef UNIFIED_API_SRC_OPS_NN_RNN_CELL_GRADIENTS_H_
#define UNIFIED_API_SRC_OPS_NN_RNN_CELL_GRADIENTS_H_

#include <string_view>

#include "core/op_record.h"

namespace unified {

void GruCellRule(Backward& b);
void LstmCellRule(Backward& b);
// `gradient_op` is a literal.
GradientRule BlockLstmRule(std::string_view gradient_op);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_NN_RNN_CELL_GRADIENTS_H_
