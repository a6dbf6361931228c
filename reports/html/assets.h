/* The page's style sheet and scripts, each NUL-terminated. The build makes them from the files. */
#ifndef PLIM_REPORTS_HTML_ASSETS_H
#define PLIM_REPORTS_HTML_ASSETS_H

extern const unsigned char plim_html_style[];
extern const unsigned char plim_html_script[];

#endif
