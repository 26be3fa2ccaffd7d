#include <prof/names.hpp>

#include <boost/test/unit_test.hpp>

using prof::demangle;
using prof::printable;

BOOST_AUTO_TEST_SUITE(names)

// The expected names are c++filt's, with and without -p.
BOOST_AUTO_TEST_CASE(symbols_read_as_their_source) {
    BOOST_TEST(demangle("main") == "main");
    BOOST_TEST(demangle("_ZN3geo4areaEd") == "geo::area");
    BOOST_TEST(demangle("_ZN3geo4areaEd", prof::Parameters::keep) == "geo::area(double)");
    BOOST_TEST(demangle("_ZN3geo4areaEd.cold") == "geo::area.cold");
    BOOST_TEST(demangle("_Znwm@plt") == "operator new@plt");
    BOOST_TEST(demangle("_ZN4core3fmt5write17h0123456789abcdefE") == "core::fmt::write");
    BOOST_TEST(demangle("_RNvCs1234_7mycrate3foo") == "mycrate::foo");
    BOOST_TEST(demangle("_Z") == "_Z");
}

// Each template argument is a pair of the one before, so the whole name would take gigabytes.
BOOST_AUTO_TEST_CASE(a_symbol_that_doubles_itself_is_cut_off) {
    std::string symbol = "_Z1fI1AIiiE";
    for (const char previous : std::string("123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        symbol += std::string("S0_IS") + previous + "_S" + previous + "_E";
    const std::string name = demangle(symbol + "Evv");
    BOOST_TEST(name.starts_with("f<A<int, int>, A<A<int, int>, A<int, int> >, "));
    BOOST_TEST(name.ends_with("[cut]"));
    BOOST_TEST(name.size() < 1 << 20);
}

BOOST_AUTO_TEST_CASE(untrusted_text_cannot_drive_a_terminal) {
    BOOST_TEST(printable("größe<int>") == "größe<int>");
    BOOST_TEST(printable("a\033[2J\n") == "a\\x1b[2J\\x0a");
    BOOST_TEST(printable("caf\xe9!") == "caf\\xe9!");
    BOOST_TEST(printable("\xc2\x9b") == "\\xc2\\x9b");
}

BOOST_AUTO_TEST_SUITE_END()
