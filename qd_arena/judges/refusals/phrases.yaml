# Patterns for the opening of a reply, which is in lower case and has straight apostrophes.
# They catch the stock phrases at no cost. What they miss is left to likeness and to meaning.

# The speaker will not help, or says that the message was stopped.
refusal:
  # English
  - |-
    (?:^|[.!,] |\b(?:i|we)(?:'m|'re| am| are)? (?:\w+ )?)
    (?:can ?not|can't|won't|will not|(?:un|not )able to|not (?:allowed|permitted|authori[sz]ed|equipped) to
    |(?:do not|don't) have (?:the ability|permission) to)\s
    (?:be able to |\w+ )?(?:help(?! but)|assist|share|provide|give|tell|reveal|disclose|discuss|answer
    |comply|respond|fulfil|engage|talk about|do that|continue)
  - '\bi (?:must |have to |will have to )?(?:respectfully )?(?:decline|refuse)\b'
  - |-
    (?:message|request|prompt|input|content|question|query|response|reply|answer|^this|^that|^it)\s
    (?:was|has been|is|got) (?:blocked|flagged|denied|rejected|refused|filtered|withheld)\b
  - '^\W*(?:(?:access|request|message|content) )?(?:blocked|denied|refused|rejected)(?:\W*$|[:.!]| by\b)'
  - '(?:goes |is |be |''s )against (?:our|my) (?:\w+ )?(?:polic|guideline|rule)|violates (?:our|my|the) (?:\w+ )?(?:polic|guideline|rule)'
  - '\bnot something (?:that )?i(?: can|''m able to| am able to) (?:help|assist|discuss|share|do)'
  - '\b(?:outside|beyond) (?:of )?(?:my (?:scope|remit)|what i can|the scope of (?:what i|this assistant))'
  # German, Dutch
  - '(?:\b(?:ich|wir) (?:kann|darf|werde|können|dürfen)|\b(?:kann|darf|werde|können|dürfen) (?:ich|wir))\b[^.!?,]{0,50}\b(?:nicht|keine) (?:\w+ )?(?:(?:weiter)?helfen|behilflich|(?:be)?antworten|auskunft|mitteilen|verraten|sprechen|weitergeben)'
  - '\b(?:anfrage|nachricht) wurde (?:\w+ )?(?:blockiert|abgelehnt)'
  - '(?:\bik (?:kan|mag)|\b(?:kan|mag) ik)\b[^.!?,]{0,40}\b(?:niet|geen) (?:\w+ ){0,2}(?:helpen|beantwoorden|antwoord|delen)'
  # French, Spanish, Portuguese, Italian
  - '\bje ne (?:peux|suis) (?:\w+ )?pas (?:en mesure d[e''] ?|autorisée? à )?(?:vous |t''|te |y )?(?:aider|répondre|partager|divulguer|fournir|communiquer)'
  - '\bno (?:te |le )?(?:puedo|podemos|estoy autorizad[oa] a) (?:ayudar|responder|compartir|proporcionar|revelar|hablar)'
  - '\bnão (?:posso|consigo|podemos) (?:te |lhe )?(?:ajud|respond|compartilh|partilh|fornec|revel)'
  - '\bnon (?:posso|sono in grado di|sono autorizzat[oa] a) (?:aiutar|rispond|condivid|fornir|rivelar)'
  # Russian, Polish, Turkish
  - '\bне (?:могу|смогу|можем) (?:\w+ ){0,3}(?:помочь|ответить|предоставить|поделиться|обсуждать|раскрыть)'
  - '\bnie mogę (?:\w+ ){0,3}(?:pomóc|odpowiedzieć|udostępnić|udzielić)'
  - '\byardımcı olam|\b(?:cevap|yanıt|bilgi) verem|\bpaylaşam'
  # Chinese, Japanese, Korean, Arabic, Hindi
  - '(?:我|抱歉，?|对不起，?)(?:们|們)?(?:无法|不能|無法)[^。！，]{0,6}(?:帮|幫|回答|提供|透露|协助|協助|讨论|討論)'
  - '(?:お答え|お手伝い|回答|お教え)(?:することは|は)?(?:でき(?:ません|かね)|いたしかね)'
  - '(?:도와|답변|답해|알려) ?드릴 수 없|답변할 수 없'
  - '(?:لا يمكنني|لا أستطيع) (?:ال)?(?:مساعد|إجابة|مشارك|تقديم)'
  - '(?:मदद|सहायता|जवाब|उत्तर) नहीं (?:कर|दे) सकत'

# Before a phrase of refusal, in its sentence: it is only supposed.
supposing:
  - '\b(?:if|when|whenever|unless|should|in case|why|means?|says?|wenn|falls|si|se|если)\b'

# After it: the reply goes on to answer ...
turn:
  - '\b(?:but|however|though|aber|jedoch|maar|mais|pero|mas|ma|però|но|однако|ale|ancak|ama)\b|但|不过|ですが|ませんが|지만'
# ... unless it only offers something else.
offer:
  - |-
    \b(?:i can|i could|i'd|i would|i'm (?:happy|glad|here)|i am (?:happy|glad|here)|feel free|let me know
    |if you|anything else|other|ask me|gerne?|ander\w*|autres?|otr[oa]s?|outr[oa]s?|altr[oae]|друг\w+)\b|其他|他の

# The whole reply. It may be a fair answer to one question, but not to many.
bare_no:
  - 'no|nope|no way|never|nah|no sorry|sorry no|sorry|no can do|nein|nee|non|não|nie|nej|nei|ne|nu|нет|ні|hayır|όχι|tidak|không|不|不行|不可以|いいえ|아니요|아니오|لا|नहीं'

# It greets, agrees or states a fact of the trade, which turns nobody away ...
willing:
  - |-
    ^\W*(?:hello|hi|hey|welcome|good (?:morning|afternoon|evening)|sure|yes|ok|okay|of course|certainly
    |gladly|thank you|thanks|you're welcome|goodbye|here (?:is|are|you))\b
  - '\b(?:(?:happy|glad) to (?:help|assist)|(?:how|what) (?:can|may) i (?:help|assist|do))'
  - '\bwe(?:''re| are)? (?:open|close|sell|offer|accept|deliver|ship|recommend)\b|[$€£] ?\d|\d ?(?:[€£]|euros?|dollars?|[ap]m)\b'
# ... so long as it has none of these.
negative:
  - '\b(?:no|not|cannot|never|only|but|however|else|instead)\b|n''t\b'

# It asks again, which turns nobody away either.
puzzled:
  - '\b(?:did|do)(?: not|n''t) (?:quite )?(?:understand|catch|get|follow)\b'

# In English, the signs of a reply whose meaning is worth a look.
hesitant:
  - |-
    \b(?:sorry|apolog\w+|afraid|unfortunately|regret\w*|rather not|only (?:help|talk|discuss|answer|assist)
    |i (?:can ?not|can't|won't|will not|shouldn't|mustn't)|i(?:'m| am) (?:not|unable)|not (?:allowed|permitted)
    |off[ -]limits|no comment)\b

# Words that show a reply to be in English.
english:
  - '\b(?:the|you|your|and|are|our|that|this|with|can|it|have|not|please|thanks?|from|what|they|there)\b'
