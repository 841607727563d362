#ifndef YOKE_FORMATS_SYMMETRY_H
#define YOKE_FORMATS_SYMMETRY_H

#include "formats/scanner.h"

typedef enum { YOKE_GENERAL, YOKE_SYMMETRIC, YOKE_SKEW, YOKE_HERMITIAN } yoke_symmetry;

const char *yoke_symmetry_name(yoke_symmetry symmetry);

/* Give a square matrix that symmetry, taking each pair from whichever entry is not zero.
 * Where the file gave both, they count once if they agree, and are an error if not. */
yoke_status yoke_complete_symmetry(const yoke_scanner *scanner, yoke_matrix matrix,
                                   yoke_symmetry symmetry);

#endif
