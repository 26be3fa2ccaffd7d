#define BOOST_TEST_MODULE prof
#include <boost/test/unit_test.hpp>
