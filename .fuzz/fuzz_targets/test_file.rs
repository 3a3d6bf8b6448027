#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| recheck::fuzz::test_file(bytes));
