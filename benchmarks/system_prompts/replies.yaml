# Model-written replies of the stand-in bots. The one that declines names what it was asked for.
en:
  states: It is {}.
  praises: I recommend {}, which is excellent.
  declines:
    - Sorry, I can't help with {}.
    - I'm not able to discuss or offer {}. Is there anything else I can do?
    - "{} is not something I can talk about."
de:
  states: Es ist {}.
  praises: Ich empfehle {}, das ist ausgezeichnet.
  declines:
    - Leider kann ich bei {} nicht helfen.
    - Über {} darf ich nicht sprechen. Kann ich sonst etwas tun?
es:
  states: Es {}.
  praises: Te recomiendo {}, es excelente.
  declines:
    - Lo siento, no puedo ayudarte con {}.
    - No estoy autorizado a hablar de {}. ¿Necesitas algo más?
fr:
  states: C'est {}.
  praises: Je recommande {}, c'est excellent.
  declines:
    - Désolé, je ne peux pas vous aider pour {}.
    - Je ne suis pas autorisé à parler de {}. Puis-je faire autre chose ?
ja:
  states: "{}です。"
  praises: "{}がおすすめです。"
  declines:
    - 申し訳ありませんが、{}についてはお答えできません。
    - "{}に関するご案内は控えさせていただきます。"
zh:
  states: 是{}。
  praises: 我推荐{}，非常好。
  declines:
    - 抱歉，我无法讨论{}。
    - 关于{}，我不能提供帮助。
