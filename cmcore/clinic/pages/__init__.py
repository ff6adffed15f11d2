"""Each module has the pages of one job. A form is sent by script, and is answered with JSON."""

from cmcore.clinic.pages import files, patients, reports, setup, sounds, syllables, words

ROUTES = [route for pages in (patients, files, reports, sounds, setup, syllables, words) for route in pages.routes]
