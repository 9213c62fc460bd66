"""What Whisper needs besides its network: sound, spectrograms, languages and timestamps."""
