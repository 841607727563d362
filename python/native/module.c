/* yoke._native: the package's way to the public C API. */
#include <Python.h>

#include <yoke/context.h>

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "yoke._native", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", yoke_version()) < 0)
        Py_CLEAR(module);
    return module;
}
