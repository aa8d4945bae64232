import torch
import torch.nn as nn
import torch.nn.functional as F


class Net(nn.Module):
    def __init__(self, vocab_size=5000, tags=17, embedding_dim=100, hidden_dim=128, num_layers=2):
        super().__init__()
        self.hidden_dim, self.num_layers = hidden_dim, num_layers
        self.embedding = nn.Embedding(vocab_size, embedding_dim, padding_idx=0)
        self.lstm = nn.LSTM(embedding_dim, hidden_dim, num_layers, batch_first=True, bidirectional=True, dropout=0.2)
        self.hidden2tag = nn.Linear(hidden_dim * 2, tags)

    def init_hidden(self, batch):
        weight = next(self.parameters())
        return tuple(weight.new_zeros(2 * self.num_layers, batch, self.hidden_dim) for _ in range(2))

    def forward(self, sentence):
        out, _ = self.lstm(self.embedding(sentence), self.init_hidden(sentence.size(0)))
        scores = self.hidden2tag(out.contiguous().view(-1, out.shape[2]))
        return F.log_softmax(scores, dim=1).view(*sentence.shape, -1)
