"""The picture of each kind of layer, and writing with a document that predicts the next token."""
