"""The calculator, a web page that runs gensim in the browser, and the code that builds it."""
