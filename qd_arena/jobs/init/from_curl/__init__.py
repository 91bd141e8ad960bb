"""`init --from-curl`: a defender from a request that was copied out of a browser.

`command` reads the file, `request` finds the message and the secrets in it, `reply` finds the
answer in a response, `trial` tries the result on the server, and `texts` keeps the request's
instructions out of the defender file.
"""
