plim_test(prometheus_test SOURCES prometheus_test.c LINK plim_scrape plim_testing LABELS sanitize)
plim_test(address_test SOURCES address_test.c LINK plim_scrape plim_testing LABELS sanitize)
plim_test(scrape_test SOURCES scrape_test.c server.c LINK plim_testing Threads::Threads
          DEPENDS plimsoll)
plim_test(earned_pass_test SOURCES earned_pass_test.c server.c LINK plim_testing Threads::Threads
          DEPENDS plimsoll)
plim_test(go_service_test SOURCES go_service_test.c LINK plim_testing DEPENDS plimsoll)
