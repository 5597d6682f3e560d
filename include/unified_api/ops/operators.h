// C++ operators on tensors: other names for the functions of arithmetic.h and
// logic.h. One side may be a C++ number. They are found through the tensor's
// type alone, so they need no using-declaration and change no other expression.

#ifndef UNIFIED_API_OPS_OPERATORS_H_
#define UNIFIED_API_OPS_OPERATORS_H_

#include "unified_api/operand.h"
#include "unified_api/ops/arithmetic.h"
#include "unified_api/ops/logic.h"
#include "unified_api/ops/math.h"
#include "unified_api/tensor.h"

namespace unified::internal::operators {

inline Tensor operator-(const Operand& x) { return Neg(x); }
inline Tensor operator+(const Operand& x, const Operand& y) {
  return Add(x, y);
}
inline Tensor operator-(const Operand& x, const Operand& y) {
  return Sub(x, y);
}
inline Tensor operator*(const Operand& x, const Operand& y) {
  return Mul(x, y);
}
// Integers round down, as with Python's //, so that x / y * y + x % y is x.
// Div rounds them towards zero.
Tensor operator/(const Operand& x, const Operand& y);
inline Tensor operator%(const Operand& x, const Operand& y) {
  return FloorMod(x, y);
}

// These give bool tensors, on which Cond branches and `if` cannot.
inline Tensor operator==(const Operand& x, const Operand& y) {
  return Equal(x, y);
}
inline Tensor operator!=(const Operand& x, const Operand& y) {
  return NotEqual(x, y);
}
inline Tensor operator<(const Operand& x, const Operand& y) {
  return Less(x, y);
}
inline Tensor operator<=(const Operand& x, const Operand& y) {
  return LessEqual(x, y);
}
inline Tensor operator>(const Operand& x, const Operand& y) {
  return Greater(x, y);
}
inline Tensor operator>=(const Operand& x, const Operand& y) {
  return GreaterEqual(x, y);
}

// For bool tensors. There is no && or ||, since both sides are always computed.
inline Tensor operator!(const Operand& x) { return LogicalNot(x); }
inline Tensor operator&(const Operand& x, const Operand& y) {
  return LogicalAnd(x, y);
}
inline Tensor operator|(const Operand& x, const Operand& y) {
  return LogicalOr(x, y);
}

// These make `x` refer to the result. Copies of `x` keep the old value.
inline Tensor& operator+=(Tensor& x, const Operand& y) {
  return x = Operand(x, y.location()) + y;
}
inline Tensor& operator-=(Tensor& x, const Operand& y) {
  return x = Operand(x, y.location()) - y;
}
inline Tensor& operator*=(Tensor& x, const Operand& y) {
  return x = Operand(x, y.location()) * y;
}
inline Tensor& operator/=(Tensor& x, const Operand& y) {
  return x = Operand(x, y.location()) / y;
}
inline Tensor& operator%=(Tensor& x, const Operand& y) {
  return x = Operand(x, y.location()) % y;
}
inline Tensor& operator&=(Tensor& x, const Operand& y) {
  return x = Operand(x, y.location()) & y;
}
inline Tensor& operator|=(Tensor& x, const Operand& y) {
  return x = Operand(x, y.location()) | y;
}

}  // namespace unified::internal::operators

#endif  // UNIFIED_API_OPS_OPERATORS_H_
