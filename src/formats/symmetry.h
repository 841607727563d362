#ifndef YOKE_FORMATS_SYMMETRY_H
#define YOKE_FORMATS_SYMMETRY_H

#include <yoke/matrix.h>

#include "formats/scanner.h"

/* Make a(i, j) = sign * a(j, i) in a square matrix, taking each pair from whichever is not zero.
 * Where the file gave both, they count once if they agree, and are an error if not. */
yoke_status yoke_complete_symmetry(const yoke_scanner *scanner, yoke_matrix matrix, double sign);

#endif
